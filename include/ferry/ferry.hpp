#pragma once

// Includes all of Ferry but its part for MPI, which is in <ferry/mpi.hpp>.

#include <ferry/algorithm.hpp>
#include <ferry/array.hpp>
#include <ferry/box.hpp>
#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/expression.hpp>
#include <ferry/extent.hpp>
#include <ferry/grid.hpp>
#include <ferry/guards.hpp>
#include <ferry/item.hpp>
#include <ferry/launch.hpp>
#include <ferry/nd.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/parallel_reduce.hpp>
#include <ferry/placement.hpp>
#include <ferry/program.hpp>
#include <ferry/random.hpp>
#include <ferry/resident.hpp>
#include <ferry/stats.hpp>
#include <ferry/vector.hpp>
