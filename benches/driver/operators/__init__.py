"""The group `operators`: every operator, reader and writer on a small and a large input, beside the peers' own."""
