// Prints, as JSON, what LLVM's AMDGPU assembler accepts on each processor, and how each opcode is printed.
// Its input is the list of words that may be aliases of mnemonics.

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/TargetParser.h"

#include <map>
#include <set>

using namespace llvm;
using json::Array;
using json::Object;

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();

// The matcher's tables are private to AMDGPUAsmParser.cpp.o. assembler.py exports them under these names.
struct MatchEntry {
  uint16_t Mnemonic, Opcode, Conversion, Features, Classes[26];
};
extern "C" {
extern const MatchEntry MatchTable0[], MatchTable1[], MatchTable2[], MatchTable3[], MatchTable4[], MatchTable5[];
extern const char MnemonicTable[];
extern const FeatureBitset FeatureBitsets[];
void applyMnemonicAliases(StringRef &Mnemonic, const FeatureBitset &Features, unsigned Variant);
// A method that never uses `this`, which the compiler of LLVM may have dropped: so pass the subtarget twice.
FeatureBitset ComputeAvailableFeatures(const FeatureBitset &, const FeatureBitset &);
}

namespace {

const Triple AMDGCN("amdgcn-amd-amdhsa");
const MatchEntry *const Tables[] = {MatchTable0, MatchTable1, MatchTable2, MatchTable3, MatchTable4, MatchTable5};
const size_t TableBytes[] = {MATCH_TABLE_BYTES};

struct Assembler {
  std::string Cpu;
  unsigned WaveSize;
  std::unique_ptr<MCSubtargetInfo> STI;
  FeatureBitset Features;
};

// One for each processor and wave size. It takes 16-bit operands both as halves and as whole registers.
std::vector<Assembler> assemblers(const Target &Backend) {
  std::vector<Assembler> All;
  std::unique_ptr<MCSubtargetInfo> Any(Backend.createMCSubtargetInfo(AMDGCN, "", ""));
  for (const SubtargetSubTypeKV &Cpu : Any->getAllProcessorDescriptions()) {
    if (AMDGPU::getArchNameAMDGCN(AMDGPU::parseArchAMDGCN(Cpu.Key)) != Cpu.Key)
      continue;
    for (unsigned WaveSize : {32, 64}) {
      if (WaveSize == 32 && AMDGPU::getIsaVersion(Cpu.Key).Major < 10)
        continue;
      Assembler One{Cpu.Key, WaveSize};
      One.STI.reset(Backend.createMCSubtargetInfo(AMDGCN, Cpu.Key, ""));
      One.STI->ApplyFeatureFlag(WaveSize == 32 ? "+wavefrontsize32" : "-wavefrontsize32");
      One.STI->ApplyFeatureFlag(WaveSize == 64 ? "+wavefrontsize64" : "-wavefrontsize64");
      for (const char *Halves : {"+real-true16", "-real-true16"}) {
        One.STI->ApplyFeatureFlag(Halves);
        One.Features |= ComputeAvailableFeatures(One.STI->getFeatureBits(), One.STI->getFeatureBits());
      }
      All.push_back(std::move(One));
    }
  }
  return All;
}

// The instruction with register vN as operand N, and then the same with each immediate in turn set to 1.
Array samples(const MCInstrDesc &Desc, MCInstPrinter &Printer, const MCSubtargetInfo &STI,
              const std::map<std::string, unsigned> &Registers) {
  Array Texts;
  for (int Raised = -1; Raised < int(Desc.getNumOperands()); ++Raised) {
    MCInst Instruction;
    Instruction.setOpcode(Desc.getOpcode());
    for (auto [Index, Info] : enumerate(Desc.operands()))
      Instruction.addOperand(Info.RegClass < 0
                                 ? MCOperand::createImm(int(Index) == Raised)
                                 : MCOperand::createReg(Registers.at("VGPR" + std::to_string(Index))));
    std::string Text;
    raw_string_ostream Stream(Text);
    if (Raised < 0 || Desc.operands()[Raised].RegClass < 0)
      Printer.printInst(&Instruction, 0, "", STI, Stream);
    Texts.push_back(Text);
  }
  return Texts;
}

} // namespace

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  std::string Error;
  const Target &Backend = *TargetRegistry::lookupTarget(AMDGCN, Error);
  const MCInstrInfo &MII = *Backend.createMCInstrInfo();
  const MCRegisterInfo &MRI = *Backend.createMCRegInfo(AMDGCN);
  const MCAsmInfo &MAI = *Backend.createMCAsmInfo(MRI, AMDGCN, {});
  MCInstPrinter &Printer = *Backend.createMCInstPrinter(AMDGCN, 0, MAI, MII, MRI);
  std::map<std::string, unsigned> Registers;
  for (unsigned Register = 1; Register < MRI.getNumRegs(); ++Register)
    Registers[MRI.getName(Register)] = Register;
  std::vector<Assembler> All = assemblers(Backend);

  Array Entries;
  Object Samples;
  for (auto [Table, Bytes] : zip(Tables, TableBytes)) {
    if (Bytes % sizeof(MatchEntry))
      report_fatal_error("this LLVM lays out its match table otherwise: update MatchEntry");
    for (const MatchEntry &Entry : ArrayRef(Table, Bytes / sizeof(MatchEntry))) {
      const FeatureBitset &Needed = FeatureBitsets[Entry.Features];
      std::string Takers;
      for (const Assembler &One : All) {
        bool Takes = (One.Features & Needed) == Needed;
        Takers += Takes ? '1' : '0';
        if (std::string Key = std::to_string(Entry.Opcode); Takes && !Samples.get(Key))
          Samples[Key] = samples(MII.get(Entry.Opcode), Printer, *One.STI, Registers);
      }
      StringRef Mnemonic(MnemonicTable + Entry.Mnemonic + 1, MnemonicTable[Entry.Mnemonic]);
      Entries.push_back(Array{Mnemonic, Entry.Opcode, Takers});
    }
  }

  Array Assemblers;
  auto Words = std::move(*MemoryBuffer::getSTDIN());
  for (const Assembler &One : All) {
    Array Aliases;
    for (StringRef Word : split(Words->getBuffer(), '\n')) {
      std::set<StringRef> Meanings;
      for (unsigned Variant = 0; Variant < std::size(Tables); ++Variant) {
        StringRef Meaning = Word;
        applyMnemonicAliases(Meaning, One.Features, Variant);
        if (Meaning != Word && Meanings.insert(Meaning).second)
          Aliases.push_back(Array{Word, Meaning});
      }
    }
    Assemblers.push_back(Object{{"cpu", One.Cpu}, {"wave_size", One.WaveSize}, {"aliases", std::move(Aliases)}});
  }
  outs() << json::Value(Object{
      {"assemblers", std::move(Assemblers)}, {"entries", std::move(Entries)}, {"samples", std::move(Samples)}});
}
