"""Pictures, drawn with Matplotlib.

A tree's picture is made in three steps. `folding` chooses the nodes to show. `cards`, `style`
and `histograms` make a measured `Sketch` of each part, and `top_down` or `left_right` gives every
part room of its own, so that no two labels can meet. Only then does `painting` touch a figure,
which grows to the size of the sketch.
"""
