"""The attentive classifier on top of the AWD-LSTM (Ragheb et al., 2019)."""
