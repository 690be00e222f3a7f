# shellcheck shell=bash disable=SC2034
# What the steps of scripts/release share. Each takes the folder to work in and the folder of the packages.
set -euo pipefail
work=$1
dist=$2
cd "$(dirname "$0")/.."

clang=$(<cmake/clang-version)
pythons=(3.11 3.12 3.13 3.14)
platform=manylinux_2_28_x86_64
triple=x86_64-conda-linux-gnu
toolchain=$work/toolchain
extras=$work/extras
build=$work/build
version=$(sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

# These come from Debian, and are only headers.
debian_headers=(/usr/include/{clblast_c.h,kissfft,vkFFT.h})
debian_packages=(libclblast-dev libkissfft-dev libvkfft-dev)

fresh_folder() { rm -rf "$1" && mkdir -p "$1"; }

# add_licences FOLDER NAME... copies the licences of these packages from conda-forge, and of Debian's headers.
add_licences() {
  local folder=$1 name record
  for name in "${@:2}"; do
    record=$(grep --files-with-matches --max-count=1 "^    \"name\": \"$name\"" {"$extras","$toolchain"}/conda-meta/*.json | sed -n 1p)
    mkdir -p "$folder/$name"
    sed -nE 's/^    "(license|version|url)": "(.*)",?$/\1: \2/p' "$record" >"$folder/$name/PACKAGE"
    record=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
    # The others are under licences that are copied below, or that another package of the same project has.
    [[ ! -d $record/info/licenses ]] || cp -r "$record/info/licenses/." "$folder/$name"
  done
  for name in "${debian_packages[@]}"; do install -D -m 644 "/usr/share/doc/$name/copyright" "$folder/$name/copyright"; done
  cp /usr/share/common-licenses/{Apache-2.0,GPL-3,GPL-2,LGPL-2.1} "$folder"
  cp "$toolchain/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" "$folder"
}

# add_runtime FOLDER installs what kernel source and the bindings need: the library, the compiler, and the headers of C and C++.
add_runtime() {
  cmake --install "$build" --prefix "$1" --component runtime --strip >/dev/null
  local own=$1/lib/ferry/toolchain gcc
  gcc=$(cd "$toolchain" && echo "lib/gcc/$triple"/*)
  mkdir -p "$own"/{"$gcc",sysroot/usr}
  # Clang knows a folder of GCC's by crtbegin.o.
  cp -rL "$toolchain/$gcc"/{crtbegin.o,include} "$own/$gcc"
  cp -rL "$toolchain/$triple/sysroot/usr/include" "$own/sysroot/usr"
  # conda-forge keeps libomp's header apart from Clang's.
  cp -L --remove-destination "$toolchain/include/omp.h" "$1/lib/ferry/clang/include"
  add_licences "$1/share/licenses" clangdev fmt kernel-headers_linux-64 libboost libgcc-devel_linux-64 libstdcxx-devel_linux-64 lld \
    llvm-openmp llvmdev nlohmann_json opencl-headers sysroot_linux-64 tbb xxhash zstd
}

# add_libraries FOLDER FILE... copies shared libraries under their SONAMEs, without their symbols.
add_libraries() {
  local file
  for file in "${@:2}"; do strip --no-merge-notes -o "$1/$(objdump -p "$file" | awk '$1 == "SONAME" { print $2 }')" "$file"; done
}
