# `pkg install` runs this in the package of a release. It needs g++ 11 or later, and Octave's headers.
MKOCTFILE ?= mkoctfile
compiler := $(shell $(MKOCTFILE) -p CXX)
flags := -O2 -fPIC -DNDEBUG -DCL_TARGET_OPENCL_VERSION=300 $(shell $(MKOCTFILE) -p INCFLAGS) \
         -I. -Iinclude -I../inst/ferry/include

# These read headers of Octave 7's that are not valid C++20.
older := builtins.cpp module.cpp arrayfun/parse_tree.cpp
newer := $(filter-out $(older),$(sort $(wildcard *.cpp arrayfun/*.cpp)))

../inst/__ocl__.oct: matrices.unit.o arrayfun.unit.o $(older:.cpp=.o)
	$(compiler) -shared -s -o $@ $^ libferry_transpile.a ../inst/ferry/lib/libferry-private.so \
	  ../inst/ferry/lib/libfmt.so.* -ldl -Wl,-z,nodelete,-rpath,'$$ORIGIN/ferry/lib'

# Octave's headers take longer to read than most files take to compile, so many files are one unit.
matrices.unit.o: $(filter-out arrayfun/%,$(newer))
arrayfun.unit.o: $(filter arrayfun/%,$(newer))
%.unit.o:
	printf '#include "%s"\n' $^ | $(compiler) -std=c++20 $(flags) -c -x c++ - -o $@

%.o: %.cpp
	$(compiler) -std=c++17 $(flags) -c $< -o $@
