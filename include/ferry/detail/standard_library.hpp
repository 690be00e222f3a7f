#pragma once

// Stops a build with LLVM's libc++, which would otherwise end in undefined symbols. libferry takes and returns
// libstdc++'s strings, vectors and functions. Each header that declares a part of the library includes this.

#include <cstddef>  // like any header of libc++'s, it defines the macro

#ifdef _LIBCPP_VERSION
#error "ferry: libferry is built with libstdc++, and cannot serve a program that uses libc++; remove -stdlib=libc++"
#endif
