"""The statistics of a fit, on arrays. docs/fit.md explains the method.

Parameters are scaled so that the swept ranges are the unit cube, over which the prior is uniform.
"""
