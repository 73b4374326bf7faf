// Prints the opcodes, register classes and intrinsics of one LLVM from 16 to 22 as a JSON object, with those
// of the words on standard input that its lexer knows. `wheel.py` reads the same from a build with no headers.

#include "llvm/AsmParser/LLLexer.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

#include <iostream>

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();

namespace llvm::AMDGPU {
#if LLVM_VERSION_MAJOR >= 21
enum class OpName;
#else
using OpName = uint16_t;
#endif
int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
bool isVOPD(unsigned Opcode);
std::pair<unsigned, unsigned> getVOPDComponents(unsigned Opcode);
} // namespace llvm::AMDGPU

using namespace llvm;
using json::Array;
using json::Object;

namespace {

// For each opcode, the number of each operand's name, or -1. No library says how many names there are, but the
// first number past them gives some operand a second name.
std::vector<std::vector<int>> operandNames(const MCInstrInfo &MII) {
  std::vector<std::vector<int>> Names;
  for (unsigned Opcode = 0; Opcode < MII.getNumOpcodes(); ++Opcode)
    Names.emplace_back(MII.get(Opcode).getNumOperands(), -1);
  for (int Name = 0;; ++Name) {
    auto Before = Names;
    for (unsigned Opcode = 0; Opcode < Names.size(); ++Opcode) {
      int Index = AMDGPU::getNamedOperandIdx(Opcode, AMDGPU::OpName(Name));
      if (Index >= 0 && (Index >= Names[Opcode].size() || Names[Opcode][Index] >= 0))
        return Before;
      if (Index >= 0)
        Names[Opcode][Index] = Name;
    }
  }
}

Array classesOf(const MCOperandInfo &Info, const MCInstrInfo &MII, const MCRegisterInfo &MRI) {
  Array Names;
  auto Add = [&](int Class) {
    if (Class >= 0)
      Names.push_back(MRI.getRegClassName(&MRI.getRegClass(Class)));
  };
#if LLVM_VERSION_MAJOR >= 22
  for (unsigned Mode = 0; Mode < 5; ++Mode)
    Add(MII.getOpRegClassID(Info, Mode));
#else
  if (!Info.isLookupPtrRegClass())
    Add(Info.RegClass);
#endif
  return Names;
}

Array registerNames(ArrayRef<MCPhysReg> Registers, const MCRegisterInfo &MRI) {
  Array Names;
  for (MCPhysReg Register : Registers)
    Names.push_back(MRI.getName(Register));
  return Names;
}

Object opcodes(const MCInstrInfo &MII, const MCRegisterInfo &MRI) {
  auto Names = operandNames(MII);
  Object Opcodes;
  for (unsigned Opcode = 0; Opcode < MII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = MII.get(Opcode);
    Array Operands, Components;
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      const MCOperandInfo &Info = Desc.operands()[Index];
      Operands.push_back(Array{Names[Opcode][Index], Info.OperandType, Info.Constraints, classesOf(Info, MII, MRI)});
    }
    if (AMDGPU::isVOPD(Opcode)) {
      auto [X, Y] = AMDGPU::getVOPDComponents(Opcode);
      Components = Array{MII.getName(X), MII.getName(Y)};
    }
    Opcodes[MII.getName(Opcode)] = Object{{"flags", Desc.Flags},
                                          {"tsflags", Desc.TSFlags},
                                          {"defs", Desc.getNumDefs()},
                                          {"operands", std::move(Operands)},
                                          {"implicit_defs", registerNames(Desc.implicit_defs(), MRI)},
                                          {"implicit_uses", registerNames(Desc.implicit_uses(), MRI)},
                                          {"components", std::move(Components)}};
  }
  return Opcodes;
}

Object classes(const MCRegisterInfo &MRI) {
  Object Classes;
  for (const MCRegisterClass &Class : MRI.regclasses())
    Classes[MRI.getRegClassName(&Class)] = registerNames(ArrayRef(Class.begin(), Class.end()), MRI);
  return Classes;
}

Object intrinsics() {
  Object Intrinsics;
  for (unsigned Id = 1; Id < Intrinsic::num_intrinsics; ++Id)
    Intrinsics[Intrinsic::getBaseName(Id)] = nullptr;
  return Intrinsics;
}

Array keywords() {
  Array Known;
  LLVMContext Context;
  SourceMgr Sources;
  SMDiagnostic Error;
  for (std::string Word; std::cin >> Word;) {
    LLLexer Lexer(Word, Sources, Error, Context);
    if (Lexer.Lex() != lltok::Error && Lexer.Lex() == lltok::Eof)
      Known.push_back(Word);
  }
  return Known;
}

} // namespace

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  std::string Error;
#if LLVM_VERSION_MAJOR >= 22
  Triple AMDGCN("amdgcn");
#else
  std::string AMDGCN = "amdgcn";
#endif
  const Target *Backend = TargetRegistry::lookupTarget(AMDGCN, Error);
  const MCInstrInfo &MII = *Backend->createMCInstrInfo();
  const MCRegisterInfo &MRI = *Backend->createMCRegInfo(AMDGCN);
  outs() << json::Value(Object{{"opcodes", opcodes(MII, MRI)},
                               {"classes", classes(MRI)},
                               {"intrinsics", intrinsics()},
                               {"keywords", keywords()}});
}
