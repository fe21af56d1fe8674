# The most accurate recipe measured; docs/results.md has its scores and what each part gains.

based_on: shared/knowledge
corpora: [meld, dailydialog, emorynlp]
seeds: [1, 2, 3]
encoder: roberta-base

kinet:
  train:
    lowest_rate_share: 0.25
    masking: 0.1
    gate: true
    layered_turn_bias: true
    class_offsets: true

lstm:
  variants: []

corpus:
  meld: &meld
    kinet: {rate: 4.8e-05, epochs: 4}
  dailydialog:
    kinet: {rate: 4.8e-05}
  emorynlp: *meld
  iemocap:
    kinet: {rate: 4.8e-05}
  emocontext:
    kinet: {rate: 4.8e-05}
  sample:
    kinet: {rate: 4.8e-05}
