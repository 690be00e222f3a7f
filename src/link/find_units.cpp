#include "link/find_units.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Path.h>

#include <cstring>
#include <map>

#include "link/checked.hpp"

namespace ferry::link {
namespace {

template <class Record>
std::optional<Record> take(llvm::StringRef& bytes) {
  if (bytes.size() < sizeof(Record)) return std::nullopt;
  Record record;
  std::memcpy(&record, bytes.begin(), sizeof(Record));
  bytes = bytes.drop_front(sizeof(Record));
  return record;
}

std::vector<llvm::StringRef> sections_named(llvm::MemoryBufferRef file, llvm::StringRef name) {
  const std::string action = "cannot read " + file.getBufferIdentifier().str();
  const auto object = checked(llvm::object::ObjectFile::createELFObjectFile(file), action);
  std::vector<llvm::StringRef> found;
  for (const llvm::object::SectionRef& section : object->sections()) {
    if (checked(section.getName(), action) == name) found.push_back(checked(section.getContents(), action));
  }
  return found;
}

std::unique_ptr<llvm::MemoryBuffer> map_file(const llvm::Twine& path) {
  if (!llvm::sys::fs::is_regular_file(path)) return nullptr;
  auto file = llvm::MemoryBuffer::getFile(path, false, false);
  return file ? std::move(*file) : nullptr;
}

/// Units are known by their ids, so it does no harm to look into more files than the linker did.
class input_search {
 public:
  input_search(const linker_command& command, std::vector<chosen_unit>& units)
      : folders_(command.values_of("library-path", "L")) {
    for (chosen_unit& each : units) wanted_[each.id] = &each;
  }

  void look_at_library(llvm::StringRef name) {
    const std::string file = name.consume_front(":") ? name.str() : "lib" + name.str() + ".a";
    for (const std::string& folder : folders_) look_at_path((llvm::Twine(folder) + "/" + file).str());
  }

  void look_at_path(const std::string& path) {
    if (wanted_.empty() || !seen_.insert(path).second) return;
    if (const auto file = map_file(path)) look_at(*file);
  }

 private:
  void look_at(llvm::MemoryBufferRef file) {
    switch (llvm::identify_magic(file.getBuffer())) {
      case llvm::file_magic::elf_relocatable:
        for (const llvm::StringRef section : sections_named(file, compiler::unit_section)) take_units(section, file);
        break;
      case llvm::file_magic::archive: look_at_archive(file); break;
      case llvm::file_magic::bitcode: look_at_bitcode(file); break;
      case llvm::file_magic::unknown: look_at_script(file); break;
      default: break;
    }
  }

  void look_at_archive(llvm::MemoryBufferRef file) {
    const std::string action = "cannot read " + file.getBufferIdentifier().str();
    const auto archive = checked(llvm::object::Archive::create(file), action);
    std::vector<llvm::MemoryBufferRef> members;
    llvm::Error problem = llvm::Error::success();
    for (const llvm::object::Archive::Child& member : archive->children(problem)) {
      // A thin archive may name a file that is gone, and that the linker did not need.
      if (const auto bytes = llvm::expectedToOptional(member.getMemoryBufferRef())) members.push_back(*bytes);
    }
    checked(std::move(problem), action);
    for (const llvm::MemoryBufferRef& member : members) {
      if (!wanted_.empty()) look_at(member);
    }
  }

  /// With -flto, the section is still a variable.
  void look_at_bitcode(llvm::MemoryBufferRef file) {
    const std::string action = "cannot read " + file.getBufferIdentifier().str();
    llvm::LLVMContext context;
    for (llvm::BitcodeModule& each : checked(llvm::getBitcodeModuleList(file), action)) {
      const auto code = checked(each.getLazyModule(context, true, false), action);
      for (const llvm::GlobalVariable& variable : code->globals()) {
        if (variable.getSection() == compiler::unit_section)
          take_units(llvm::cast<llvm::ConstantDataArray>(variable.getInitializer())->getRawDataValues(), file);
      }
    }
  }

  /// A linker script may name more files, as in `INPUT(a.o -lb)`.
  void look_at_script(llvm::MemoryBufferRef file) {
    if (!file.getBuffer().contains("INPUT") && !file.getBuffer().contains("GROUP")) return;
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(file.getBuffer(), words, " \t\r\n(),");
    file.getBuffer().split(words, '"');
    for (llvm::StringRef word : words) {
      look_at_path(word.str());
      look_at_path((llvm::sys::path::parent_path(file.getBufferIdentifier()) + "/" + word).str());
      look_at_library(word.consume_front("-l") ? word.str() : ":" + word.str());
    }
  }

  /// After `ld -r`, a section has several.
  void take_units(llvm::StringRef bytes, llvm::MemoryBufferRef file) {
    const std::string unreadable =
        file.getBufferIdentifier().str() + " is damaged or from another version of Ferry; rebuild it";
    while (const auto header = take<compiler::unit_header>(bytes)) {
      const llvm::StringRef stored = bytes.take_front(header->stored_bytes);
      bytes = bytes.drop_front(stored.size());
      const auto unit = wanted_.extract(header->id);
      if (unit.empty()) continue;
      if (header->magic != compiler::unit_magic) throw std::runtime_error(unreadable);
      llvm::SmallVector<std::uint8_t, 0> bitcode;
      checked(llvm::compression::zstd::decompress(llvm::arrayRefFromStringRef(stored), bitcode, header->bitcode_bytes),
              unreadable);
      unit.mapped()->bitcode = llvm::toStringRef(bitcode);
    }
  }

  std::vector<std::string> folders_;
  std::map<std::uint64_t, chosen_unit*> wanted_;
  llvm::StringSet<> seen_;
};

}  // namespace

std::vector<chosen_unit> read_chosen_units(const std::string& output) {
  std::vector<chosen_unit> units;
  const auto file = map_file(output);
  if (file == nullptr || !file->getBuffer().starts_with("\177ELF")) return units;
  std::map<std::uint64_t, int> copies;
  for (llvm::StringRef notes : sections_named(*file, compiler::note_section)) {
    while (const auto note = take<compiler::unit_note>(notes)) {
      const std::uint64_t id = note->id[0] | std::uint64_t{note->id[1]} << 32;
      if (++copies[id] == 1) {
        units.push_back({id, note->need});
      } else if (note->need != compiler::unit_need::nothing) {
        throw std::runtime_error(
            "an object whose loops call into other files is linked twice, so Ferry cannot tell "
            "their statics apart; name each object once");
      }
    }
  }
  return units;
}

void read_bitcode(const linker_command& command, std::vector<chosen_unit>& units) {
  input_search search(command, units);
  for (const std::string& word : command.arguments()) search.look_at_path(word);
  for (const std::string& library : command.values_of("library", "l")) search.look_at_library(library);
  for (const std::string& script : command.values_of("script", "T")) search.look_at_path(script);
  const auto is_lost = [](const chosen_unit& each) {
    return each.bitcode.empty() && each.need != compiler::unit_need::nothing;
  };
  if (llvm::any_of(units, is_lost)) {
    throw std::runtime_error("a loop calls into other files, but its object has lost the section " +
                             compiler::unit_section.str() + "; do not strip that before the link");
  }
  std::erase_if(units, [](const chosen_unit& each) { return each.bitcode.empty(); });
}

}  // namespace ferry::link
