"""The job loop, from a source to a published file. Start at `loop`.

May import all the rest of `stylize`, none of which imports it.
"""
