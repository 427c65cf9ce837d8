"""The second back end, for a core that is built for one curve.

The front end records the same graph for every core. Here `partition` finds the values that belong
in the field unit, `lowering` turns their instructions into sums and products of sums, `ordering`
schedules those, and `emission` counts their cycles and writes the kernels. `scalars` moves all
other products to the inverter.
"""
