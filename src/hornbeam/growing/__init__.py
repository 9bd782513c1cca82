"""How trees grow. `cart`, `id3` and `c45` each define one algorithm; start with those."""
