// The lazy N-dimensional array, whose element type is known only at run time.
#pragma once

#include <ferry/nd/array.hpp>
#include <ferry/nd/axes.hpp>
#include <ferry/nd/elementwise.hpp>
#include <ferry/nd/indexing.hpp>
