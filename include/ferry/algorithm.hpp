#pragma once

// Includes all of Ferry's algorithms, with the iterators and the vector that they take.

#include <ferry/algorithms/copy.hpp>
#include <ferry/algorithms/fill.hpp>
#include <ferry/algorithms/find.hpp>
#include <ferry/algorithms/histogram.hpp>
#include <ferry/algorithms/merge.hpp>
#include <ferry/algorithms/partition.hpp>
#include <ferry/algorithms/permutations.hpp>
#include <ferry/algorithms/reduce.hpp>
#include <ferry/algorithms/scan.hpp>
#include <ferry/algorithms/search.hpp>
#include <ferry/algorithms/select.hpp>
#include <ferry/algorithms/sort.hpp>
#include <ferry/algorithms/transform.hpp>
#include <ferry/iterators.hpp>
#include <ferry/vector.hpp>
