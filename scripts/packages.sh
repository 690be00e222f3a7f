# shellcheck shell=bash disable=SC2034
# The Debian packages that scripts/demo and scripts/setup share, and how the scripts install packages.
clang=$(<cmake/clang-version)

# These build the plugin and the library, and give OpenMP and a device.
core_packages=(
  "clang-$clang" "libclang-$clang-dev" "libomp-$clang-dev" "lld-$clang" "llvm-$clang-dev" cmake ninja-build
  libboost-context-dev libcli11-dev libfmt-dev libtbb-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
  libclblast-dev libkissfft-dev libvkfft-dev opencl-c-headers pocl-opencl-icd
)

install_packages() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# install_missing PACKAGE... says which of them it will install, and then does.
install_missing() {
  local installed package missing=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package};')
  for package in "$@"; do
    [[ ";$installed" == *";installed $package;"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "apt-get will install these packages, and those that they need: ${missing[*]}" | fold --spaces --width 100
  stage "Debian packages" install_packages "${missing[@]}"
}
