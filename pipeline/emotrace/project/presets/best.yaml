# The most accurate preset. docs/results.md has its scores, and what else was tried.

based_on: laptop
corpora: [meld, dailydialog, emorynlp]
seeds: [1, 2, 3]
encoder: roberta-base
kinet:
  train: {class_offsets: true}
lstm:
  variants: []

corpus:
  meld: &roberta
    kinet: {rate: 3.0e-05}
  dailydialog: *roberta
  emorynlp: *roberta
  iemocap: *roberta
  emocontext: *roberta
  sample: *roberta
