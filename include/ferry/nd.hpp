#pragma once

// The lazy N-dimensional array, whose element type is known only at run time.

#include <ferry/nd/array.hpp>
#include <ferry/nd/axes.hpp>
#include <ferry/nd/elementwise.hpp>
#include <ferry/nd/fft.hpp>
#include <ferry/nd/histogram.hpp>
#include <ferry/nd/indexing.hpp>
#include <ferry/nd/linalg.hpp>
#include <ferry/nd/matrices.hpp>
#include <ferry/nd/norms.hpp>
#include <ferry/nd/padding.hpp>
#include <ferry/nd/random.hpp>
#include <ferry/nd/sets.hpp>
#include <ferry/nd/signal.hpp>
#include <ferry/nd/statistics.hpp>
