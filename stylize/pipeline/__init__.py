"""The job loop, from a source to a published file. Start at `loop`.

May import all the rest of `stylize`, none of which imports it.

1. The source is read in fixed tiles of 1024 px, because a map that is rendered with two different
   extents differs in its pixels. The tone and boldness are measured on some of them.
2. A recogniser works out the odds of each class. It is an engine too, so it runs wherever one can.
   Guides are read once into an R-tree on disk, and overrule it or make the whole scene.
3. The source is resampled to square pixels as large as the boldness asks. That grid is fixed to
   the ground, and anything random or periodic is seeded by its position there.
4. An engine paints tiles in threads, while the loop reads ahead and writes behind.
5. Each painted tile goes to a SQLite file, under a hash of all that decided it. That file is the
   blending buffer, the record for resuming, and the lock on the output.
6. Each output tile is blended from the painted ones, and gets the source's alpha and the labels.
   Tiles are visited in strips eight wide, so memory does not grow with the extent.
7. The finished file is flushed and renamed into place.
"""
