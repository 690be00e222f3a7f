#pragma once

// Loops and vectors that are spread over the ranks of an MPI communicator. Each call here is collective, unless it
// says otherwise, and what fails on one rank is thrown on all.

#include <ferry/ferry.hpp>
#include <ferry/mpi/algorithms.hpp>
#include <ferry/mpi/loops.hpp>
#include <ferry/mpi/vector.hpp>
