// Prints what LLVM's AMDGPU backend knows as one JSON object, for the Python half of the generator.

#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/TargetParser.h"

#include <set>

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTarget();
extern "C" void LLVMInitializeAMDGPUTargetMC();

// The backend installs no headers, so what is used of libLLVMAMDGPUUtils is declared here.
namespace llvm::AMDGPU {
uint8_t getOperandIdxName(uint16_t Opcode, int16_t Index);
int getMCOpcode(uint16_t Opcode, unsigned Family);
const uint8_t *getMIMGBaseOpcode(unsigned Opcode);
bool getMAIIsDGEMM(unsigned Opcode);
bool getMAIIsGFX940XDL(unsigned Opcode);
bool getWMMAIsXDL(unsigned Opcode);
bool getSMEMIsBuffer(unsigned Opcode);
bool getMUBUFIsBufferInv(unsigned Opcode);
bool isVOPD(unsigned Opcode);
std::pair<unsigned, unsigned> getVOPDComponents(unsigned Opcode);
bool isIntrinsicSourceOfDivergence(unsigned Id);
bool isIntrinsicAlwaysUniform(unsigned Id);
namespace Hwreg {
StringRef getHwreg(uint64_t Id, const MCSubtargetInfo &STI);
}
namespace SendMsg {
StringRef getMsgName(uint64_t Id, const MCSubtargetInfo &STI);
StringRef getMsgOpName(int64_t Id, uint64_t Operation, const MCSubtargetInfo &STI);
} // namespace SendMsg
namespace Exp {
bool getTgtName(unsigned Id, StringRef &Name, int &Index);
bool isSupportedTgtId(unsigned Id, const MCSubtargetInfo &STI);
} // namespace Exp
namespace MTBUFFormat {
StringRef getDfmtName(unsigned Id);
StringRef getNfmtName(unsigned Id, const MCSubtargetInfo &STI);
StringRef getUnifiedFormatName(unsigned Id, const MCSubtargetInfo &STI);
bool isValidUnifiedFormat(unsigned Id, const MCSubtargetInfo &STI);
} // namespace MTBUFFormat
} // namespace llvm::AMDGPU

using namespace llvm;
using json::Array;
using json::Object;

namespace {

constexpr unsigned EncodingFamilies = 14;
constexpr unsigned ImageRecordBytes = 20;
const Triple AMDGCN("amdgcn-amd-amdhsa");
const Target *Backend;

std::unique_ptr<MCSubtargetInfo> subtarget(StringRef Cpu, StringRef Features = "") {
  return std::unique_ptr<MCSubtargetInfo>(Backend->createMCSubtargetInfo(AMDGCN, Cpu, Features));
}

Array registerNames(ArrayRef<MCPhysReg> Registers, const MCRegisterInfo &MRI) {
  Array Names;
  for (MCPhysReg Register : Registers)
    Names.push_back(MRI.getName(Register));
  return Names;
}

Array operands(const MCInstrDesc &Desc) {
  Array Operands;
  for (auto [Index, Info] : enumerate(Desc.operands()))
    Operands.push_back(Object{{"name", AMDGPU::getOperandIdxName(Desc.getOpcode(), Index)},
                              {"type", Info.OperandType},
                              {"class", Info.RegClass},
                              {"by_mode", Info.isLookupRegClassByHwMode()},
                              {"tied", Desc.getOperandConstraint(Index, MCOI::TIED_TO)},
                              {"early", Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) >= 0}});
  return Operands;
}

Array traits(const MCInstrDesc &Desc) {
  unsigned Opcode = Desc.getOpcode();
  std::pair<const char *, bool> Traits[] = {
      {"is_terminator", Desc.isTerminator()},
      {"is_branch", Desc.isBranch()},
      {"is_indirect_branch", Desc.isIndirectBranch()},
      {"is_barrier", Desc.isBarrier()},
      {"is_return", Desc.isReturn()},
      {"is_call", Desc.isCall()},
      {"is_meta", Desc.isMetaInstruction()},
      {"is_pseudo", Desc.isPseudo()},
      {"is_variadic", Desc.isVariadic()},
      {"is_generic", Desc.isPreISelOpcode()},
      {"is_convergent", Desc.isConvergent()},
      {"is_compare", Desc.isCompare()},
      {"is_commutable", Desc.isCommutable()},
      {"is_move_immediate", Desc.isMoveImmediate()},
      {"has_side_effects", Desc.hasUnmodeledSideEffects()},
      {"may_load", Desc.mayLoad()},
      {"may_store", Desc.mayStore()},
      {"is_dgemm", AMDGPU::getMAIIsDGEMM(Opcode)},
      {"is_gfx940_xdl", AMDGPU::getMAIIsGFX940XDL(Opcode)},
      {"is_xdl_wmma", AMDGPU::getWMMAIsXDL(Opcode)},
      {"is_buffer_smrd", AMDGPU::getSMEMIsBuffer(Opcode)},
      {"is_buffer_invalidate", AMDGPU::getMUBUFIsBufferInv(Opcode)},
      {"is_vopd", AMDGPU::isVOPD(Opcode)}};
  Array Names;
  for (auto [Name, Holds] : Traits)
    if (Holds)
      Names.push_back(Name);
  return Names;
}

StringRef assemblyText(unsigned Opcode, const MCInstPrinter &Printer) {
  MCInst Instruction;
  Instruction.setOpcode(Opcode);
  const char *Text = Printer.getMnemonic(Instruction).first;
  return Text ? Text : "";
}

Array opcodes(const MCInstrInfo &MII, const MCRegisterInfo &MRI, const MCAsmInfo &MAI) {
  std::unique_ptr<MCInstPrinter> Printer(Backend->createMCInstPrinter(AMDGCN, 0, MAI, MII, MRI));
  Array Opcodes;
  for (unsigned Opcode = 0; Opcode < MII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = MII.get(Opcode);
    Array Encodings, Image, Components;
    for (unsigned Family = 0; Family < EncodingFamilies; ++Family)
      Encodings.push_back(AMDGPU::getMCOpcode(Opcode, Family));
    if (const uint8_t *Record = AMDGPU::getMIMGBaseOpcode(Opcode))
      Image = Array(ArrayRef(Record, ImageRecordBytes));
    if (AMDGPU::isVOPD(Opcode)) {
      auto [X, Y] = AMDGPU::getVOPDComponents(Opcode);
      Components = Array{MII.getName(X), MII.getName(Y)};
    }
    Opcodes.push_back(Object{{"name", MII.getName(Opcode)},
                             {"assembly", assemblyText(Opcode, *Printer)},
                             {"traits", traits(Desc)},
                             {"tsflags", Desc.TSFlags},
                             {"defs", Desc.getNumDefs()},
                             {"operands", operands(Desc)},
                             {"implicit_defs", registerNames(Desc.implicit_defs(), MRI)},
                             {"implicit_uses", registerNames(Desc.implicit_uses(), MRI)},
                             {"schedule", Desc.getSchedClass()},
                             {"encodings", std::move(Encodings)},
                             {"image", std::move(Image)},
                             {"components", std::move(Components)}});
  }
  return Opcodes;
}

// For each hardware mode, the class that each mode-dependent class stands for.
Object classesByMode(const MCInstrInfo &MII, const std::set<unsigned> &Modes) {
  Object ByMode;
  for (unsigned Mode : Modes) {
    Object Classes;
    for (unsigned Opcode = 0; Opcode < MII.getNumOpcodes(); ++Opcode)
      for (const MCOperandInfo &Info : MII.get(Opcode).operands())
        if (Info.isLookupRegClassByHwMode())
          Classes[std::to_string(Info.RegClass)] = MII.getOpRegClassID(Info, Mode);
    ByMode[std::to_string(Mode)] = std::move(Classes);
  }
  return ByMode;
}

Array registers(const TargetRegisterInfo &TRI) {
  Array Registers;
  for (unsigned Register = 1; Register < TRI.getNumRegs(); ++Register) {
    Object Parts;
    for (MCSubRegIndexIterator Part(Register, &TRI); Part.isValid(); ++Part)
      if (TRI.getSubRegIdxSize(Part.getSubRegIndex()) <= 32)
        Parts[TRI.getSubRegIndexName(Part.getSubRegIndex())] = TRI.getName(Part.getSubReg());
    Registers.push_back(Object{{"name", TRI.getName(Register)}, {"parts", std::move(Parts)}});
  }
  return Registers;
}

Array classes(const TargetRegisterInfo &TRI) {
  Array Classes;
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    Array Supers;
    for (unsigned Super : Class->superclasses())
      Supers.push_back(Super);
    Classes.push_back(Object{{"name", TRI.getRegClassName(Class)},
                             {"bits", TRI.getRegSizeInBits(*Class).getFixedValue()},
                             {"allocatable", Class->isAllocatable()},
                             {"tsflags", Class->TSFlags},
                             {"members", registerNames(Class->getRegisters(), TRI)},
                             {"supers", std::move(Supers)}});
  }
  return Classes;
}

Array subregisters(const TargetRegisterInfo &TRI) {
  Array Indices;
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Indices.push_back(Object{{"name", TRI.getSubRegIndexName(Index)},
                             {"offset", TRI.getSubRegIdxOffset(Index)},
                             {"bits", TRI.getSubRegIdxSize(Index)}});
  return Indices;
}

Object registerMasks(const TargetRegisterInfo &TRI) {
  Object Masks;
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    Array Preserved;
    for (unsigned Register = 1; Register < TRI.getNumRegs(); ++Register)
      if (Mask[Register / 32] >> Register % 32 & 1)
        Preserved.push_back(TRI.getName(Register));
    Masks[Name] = std::move(Preserved);
  }
  return Masks;
}

template <typename Pairs> Array seconds(Pairs Entries) {
  Array Names;
  for (auto Entry : Entries)
    Names.push_back(Entry.second);
  return Names;
}

Object mirNames(const TargetSubtargetInfo &ST) {
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  Array Banks;
  for (unsigned Bank = 0; Bank < ST.getRegBankInfo()->getNumRegBanks(); ++Bank)
    Banks.push_back(ST.getRegBankInfo()->getRegBank(Bank).getName());
  return Object{{"banks", std::move(Banks)},
                {"target-flags", seconds(TII.getSerializableDirectMachineOperandTargetFlags())},
                {"memory-flags", seconds(TII.getSerializableMachineMemOperandTargetFlags())},
                {"target-indices", seconds(TII.getSerializableTargetIndices())}};
}

Array featureNames(const FeatureBitset &Bits, const MCSubtargetInfo &STI) {
  Array Names;
  for (const SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
    if (Bits.test(Feature.Value))
      Names.push_back(Feature.Key);
  return Names;
}

// -1 where the latency depends on the operands.
Array latencies(const MCSubtargetInfo &STI) {
  const MCSchedModel &Model = STI.getSchedModel();
  Array Latencies;
  for (unsigned Class = 0; Model.hasInstrSchedModel() && Class < Model.NumSchedClasses; ++Class) {
    const MCSchedClassDesc &Desc = *Model.getSchedClassDesc(Class);
    bool Fixed = Desc.isValid() && !Desc.isVariant();
    Latencies.push_back(Fixed ? MCSchedModel::computeInstrLatency(STI, Desc) : -1);
  }
  return Latencies;
}

template <typename Lookup> Object namesUpTo(unsigned Count, Lookup NameOf) {
  Object Names;
  for (unsigned Id = 0; Id < Count; ++Id)
    if (std::string Name(NameOf(Id)); !Name.empty())
      Names[std::to_string(Id)] = Name;
  return Names;
}

// The assembler's names for numbers. Operations are keyed by message * 8 + operation.
Object symbols(const MCSubtargetInfo &STI) {
  using namespace AMDGPU;
  auto Export = [&](unsigned Id) {
    StringRef Name;
    int Index;
    if (!Exp::getTgtName(Id, Name, Index) || !Exp::isSupportedTgtId(Id, STI))
      return std::string();
    return Name.str() + (Index < 0 ? "" : std::to_string(Index));
  };
  auto Format = [&](unsigned Id) {
    return MTBUFFormat::isValidUnifiedFormat(Id, STI) ? MTBUFFormat::getUnifiedFormatName(Id, STI) : "";
  };
  return Object{
      {"hwreg", namesUpTo(64, [&](unsigned Id) { return Hwreg::getHwreg(Id, STI); })},
      {"message", namesUpTo(256, [&](unsigned Id) { return SendMsg::getMsgName(Id, STI); })},
      {"operation", namesUpTo(128, [&](unsigned Id) { return SendMsg::getMsgOpName(Id / 8, Id % 8, STI); })},
      {"export", namesUpTo(64, Export)},
      {"data-format", namesUpTo(16, MTBUFFormat::getDfmtName)},
      {"number-format", namesUpTo(8, [&](unsigned Id) { return MTBUFFormat::getNfmtName(Id, STI); })},
      {"format", namesUpTo(128, Format)}};
}

Array processors(std::set<unsigned> &Modes) {
  Array Processors;
  auto Any = subtarget("");
  for (const SubtargetSubTypeKV &Cpu : Any->getAllProcessorDescriptions()) {
    auto STI = subtarget(Cpu.Key);
    AMDGPU::IsaVersion Version = AMDGPU::getIsaVersion(Cpu.Key);
    Array WaveModes;
    for (const char *Wave : {"+wavefrontsize32,-wavefrontsize64", "-wavefrontsize32,+wavefrontsize64"}) {
      auto Sized = subtarget(Cpu.Key);
      for (StringRef Flag : split(Wave, ','))
        Sized->ApplyFeatureFlag(Flag);
      Modes.insert(Sized->getHwMode(MCSubtargetInfo::HwMode_RegInfo));
      WaveModes.push_back(Sized->getHwMode(MCSubtargetInfo::HwMode_RegInfo));
    }
    Processors.push_back(Object{{"name", Cpu.Key},
                                {"canonical", AMDGPU::getArchNameAMDGCN(AMDGPU::parseArchAMDGCN(Cpu.Key))},
                                {"version", Array{Version.Major, Version.Minor, Version.Stepping}},
                                {"features", featureNames(STI->getFeatureBits(), *STI)},
                                {"modes", std::move(WaveModes)},
                                {"latencies", latencies(*STI)},
                                {"symbols", symbols(*STI)}});
  }
  return Processors;
}

Object features() {
  Object Features;
  auto STI = subtarget("");
  for (const SubtargetFeatureKV &Feature : STI->getAllProcessorFeatures())
    Features[Feature.Key] = featureNames(Feature.Implies.getAsBitset(), *STI);
  return Features;
}

Object intrinsics() {
  Object Intrinsics;
  for (unsigned Id = 1; Id < Intrinsic::num_intrinsics; ++Id)
    Intrinsics[Intrinsic::getBaseName(Id)] = Object{{"overloaded", Intrinsic::isOverloaded(Id)},
                                                    {"divergent", AMDGPU::isIntrinsicSourceOfDivergence(Id)},
                                                    {"uniform", AMDGPU::isIntrinsicAlwaysUniform(Id)}};
  return Intrinsics;
}

} // namespace

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  std::string Error;
  Backend = TargetRegistry::lookupTarget(AMDGCN, Error);
  std::unique_ptr<TargetMachine> Machine(Backend->createTargetMachine(AMDGCN, "gfx900", "", {}, {}));

  // The code generator's tables are reached only through a function's subtarget.
  LLVMContext Context;
  Module Unit("", Context);
  auto *Empty = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 Function::ExternalLinkage, "f", Unit);
  const TargetSubtargetInfo &ST = *Machine->getSubtargetImpl(*Empty);
  const TargetRegisterInfo &TRI = *ST.getRegisterInfo();

  std::set<unsigned> Modes;
  Array Processors = processors(Modes);
  outs() << json::Value(Object{{"opcodes", opcodes(*ST.getInstrInfo(), TRI, *Machine->getMCAsmInfo())},
                               {"classes_by_mode", classesByMode(*ST.getInstrInfo(), Modes)},
                               {"registers", registers(TRI)},
                               {"classes", classes(TRI)},
                               {"subregisters", subregisters(TRI)},
                               {"masks", registerMasks(TRI)},
                               {"mir_names", mirNames(ST)},
                               {"processors", std::move(Processors)},
                               {"features", features()},
                               {"intrinsics", intrinsics()}});
}
