"""A map's layers as guides: which role each has, and its features or heights for a job."""
