// `node scopes.mjs EXTENSION GRAMMAR < text` prints [text, scopes] for each token, by VS Code's own tokenizer.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [extension, name] = process.argv.slice(2);
const require = createRequire(`${extension}/package.json`);
const { loadWASM, OnigScanner, OnigString } = require("vscode-oniguruma");
const { Registry } = require("vscode-textmate");

await loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
const onigLib = Promise.resolve({
  createOnigScanner: (patterns) => new OnigScanner(patterns),
  createOnigString: (text) => new OnigString(text),
});
const grammar = await new Registry({ onigLib }).addGrammar(require(`./dist/grammars/${name}.json`));

let state = null;
const tokens = readFileSync(0, "utf8")
  .split("\n")
  .flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes]);
  });
console.log(JSON.stringify(tokens));
