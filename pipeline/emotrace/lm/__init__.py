"""The AWD-LSTM and its language models (Merity et al., 2018; Howard and Ruder, 2018)."""
