"""Lowers Python with NumPy to the scalar code that src/transpile types and prints.

The lowering walks a function once, with the objects of one call at hand. It inlines helpers, settles what is no number,
such as a string, a dict or a function, and turns arrays into loops over flat buffers. It knows the rank of each array,
and leaves the types of numbers to the translator.
"""
