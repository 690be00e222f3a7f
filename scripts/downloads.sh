# shellcheck shell=bash
# Unpacks packages into the build folder, once, without installing them. Source it from the project's root.

downloads=$PWD/build/downloads
# shellcheck disable=SC2034 # for the scripts that source this
libraries=usr/lib/$(uname -m)-linux-gnu

# unpack_wheel FOLDER REQUIREMENT...
unpack_wheel() {
  [[ -d $downloads/$1 ]] && return
  .venv/bin/python -m pip install --quiet --no-compile --ignore-installed --prefix "$downloads/$1.part" "${@:2}"
  mv "$downloads/$1.part"/lib/python3*/site-packages/* "$downloads/$1.part"
  mv "$downloads/$1.part" "$downloads/$1"
}

# unpack_debian FOLDER PACKAGE, with those of its dependencies that the machine lacks
unpack_debian() {
  [[ -d $downloads/$1 ]] && return
  local part=$downloads/$1.part missing package
  mapfile -t missing < <(apt-get install --simulate --no-install-recommends "$2" | awk '$1 == "Inst" { print $2 }')
  mkdir -p "$part"
  (cd "$part" && apt-get download "$2" "${missing[@]}")
  for package in "$part"/*.deb; do dpkg-deb --extract "$package" "$part"; done
  mv "$part" "$downloads/$1"
}

# unpack_conda FOLDER PACKAGE... An environment holds its own path, so it cannot be moved into place like the others.
unpack_conda() {
  [[ -e $downloads/$1/complete ]] && return
  rm -rf "${downloads:?}/$1"
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$downloads/$1" "${@:2}" &&
    touch "$downloads/$1/complete"
}
