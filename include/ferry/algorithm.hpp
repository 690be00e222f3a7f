#pragma once

#include <ferry/algorithms/histogram.hpp>
#include <ferry/algorithms/reduce.hpp>
#include <ferry/algorithms/scan.hpp>
#include <ferry/algorithms/search.hpp>
#include <ferry/algorithms/select.hpp>
#include <ferry/algorithms/sort.hpp>
#include <ferry/algorithms/transform.hpp>
#include <ferry/vector.hpp>
