# The pipeline, in the order it runs. Each stage lists the code and the params that it reads.

stages:
  plan:
    desc: List the runs that params ask for, and which models are switched on.
    cmd: python stages/plan.py
    deps:
      - stages/plan.py
      - stages/runner.py
      - pipeline/emotrace/common
    params:
      - corpora
      - seeds
      - kinet.variants
      - lstm.variants
    outs:
      - data/plan/kinet.json
      - data/plan/lstm.json
      - data/predictions/kinet/runs.json
      - data/predictions/lstm/runs.json

  # Sources

  download:
    foreach:
      conceptnet: {model: kinet, param: conceptnet}
      senticnet: {model: kinet, param: senticnet}
      lm: {model: lstm, param: lm.files}
    do:
      cmd: python stages/download.py ${key}
      deps:
        - stages/download.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/sources
        - data/plan/${item.model}.json
      params:
        - ${item.param}
      outs:
        - data/downloads/${key}

  download_corpus:
    foreach: ${corpora}
    do:
      cmd: python stages/download_corpus.py ${item}
      deps:
        - stages/download_corpus.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/sources
      params:
        - corpus.${item}.source.files
      outs:
        - data/downloads/corpora/${item}

  encoder:
    desc: Fetch the pretrained encoder and convert it to the dialogue encoder's layout.
    cmd: python stages/encoder.py
    deps:
      - stages/encoder.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/pretrained
      - inputs/encoder
      - data/plan/kinet.json
    params:
      - encoder
      - encoder_sha256
    outs:
      - data/encoder

  corpus:
    foreach: ${corpora}
    do:
      cmd: python stages/corpus.py ${item}
      deps:
        - stages/corpus.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/corpora
        - pipeline/emotrace/sources
        - pipeline/emotrace/tables
        - inputs/${item}
        - data/downloads/corpora/${item}
      params:
        - corpus.${item}.source
        - corpus.${item}.metric.without
      outs:
        - data/corpora/${item}
        - data/audits/${item}.json

  # Knowledge

  conceptnet:
    cmd: python stages/conceptnet.py
    deps:
      - stages/conceptnet.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/knowledge
      - pipeline/emotrace/sources
      - data/plan/kinet.json
      - data/downloads/conceptnet
    outs:
      - data/conceptnet

  senticnet:
    cmd: python stages/senticnet.py
    deps:
      - stages/senticnet.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/knowledge
      - pipeline/emotrace/sources
      - data/plan/kinet.json
      - data/downloads/senticnet
    outs:
      - data/senticnet

  graph:
    desc: Each word's concepts and weights, within the encoder's vocabulary.
    cmd: python stages/graph.py
    deps:
      - stages/graph.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/knowledge
      - data/plan/kinet.json
      - data/conceptnet
      - data/senticnet
      - data/encoder
    outs:
      - data/graph

  # KI-Net

  kinet_features:
    foreach: ${corpora}
    do:
      desc: Pieces, subgraphs and phrase spans of each split.
      cmd: python stages/kinet_features.py ${item}
      deps:
        - stages/kinet_features.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/features/__init__.py
        - pipeline/emotrace/features/english.py
        - pipeline/emotrace/features/kinet
        - pipeline/emotrace/knowledge
        - data/plan/kinet.json
        - data/corpora/${item}
        - data/encoder
        - data/graph
        - data/senticnet
      params:
        - corpus.${item}.kinet.max_pieces
      outs:
        - data/features/kinet/${item}
        - data/coverage/${item}.json

  train_kinet:
    matrix:
      corpus: ${corpora}
      variant: ${kinet.variants}
      seed: ${seeds}
    cmd: python stages/train_kinet.py ${item.corpus} ${item.variant} ${item.seed}
    deps:
      - stages/train_kinet.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/kinet
      - pipeline/emotrace/training
      - pipeline/emotrace/scoring/__init__.py
      - pipeline/emotrace/scoring/metrics.py
      - data/features/kinet/${item.corpus}/train
      - data/features/kinet/${item.corpus}/dev
      - data/encoder
      - data/graph
      - data/senticnet
    params:
      - epsilon
      - compute
      - kinet.train
      - kinet.variant.${item.variant}
      - corpus.${item.corpus}.kinet
      - corpus.${item.corpus}.metric
      - corpus.${item.corpus}.terms
    outs:
      - models/kinet/${item.corpus}/${item.variant}/seed${item.seed}

  # The attentive AWD-LSTM

  lm_tokens:
    cmd: python stages/lm_tokens.py
    deps:
      - stages/lm_tokens.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/features/__init__.py
      - pipeline/emotrace/features/english.py
      - pipeline/emotrace/features/lstm
      - pipeline/emotrace/sources
      - data/plan/lstm.json
      - data/downloads/lm
    params:
      - lm.vocabulary
    outs:
      - data/lm/tokens

  pretrain_lm:
    foreach: [forward, backward]
    do:
      cmd: python stages/pretrain_lm.py ${item}
      deps:
        - stages/pretrain_lm.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/lm
        - pipeline/emotrace/training
        - data/plan/lstm.json
        - data/lm/tokens
      params:
        - compute
        - lm.shape
        - lm.train
        - lm.pretrain
      outs:
        - data/lm/pretrained/${item}

  lstm_features:
    foreach: ${corpora}
    do:
      cmd: python stages/lstm_features.py ${item}
      deps:
        - stages/lstm_features.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/features/__init__.py
        - pipeline/emotrace/features/english.py
        - pipeline/emotrace/features/lstm
        - data/plan/lstm.json
        - data/corpora/${item}
      params:
        - lm.vocabulary
      outs:
        - data/features/lstm/${item}

  finetune_lm:
    matrix:
      corpus: ${corpora}
      direction: [forward, backward]
    cmd: python stages/finetune_lm.py ${item.corpus} ${item.direction}
    deps:
      - stages/finetune_lm.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/lm
      - pipeline/emotrace/training
      - data/plan/lstm.json
      - data/features/lstm/${item.corpus}/train
      - data/features/lstm/${item.corpus}/dev
      - data/lm/pretrained/${item.direction}
    params:
      - compute
      - lm.train
      - lm.finetune
      - corpus.${item.corpus}.lm
    outs:
      - data/lm/finetuned/${item.corpus}/${item.direction}

  train_lstm:
    matrix:
      corpus: ${corpora}
      variant: ${lstm.variants}
      seed: ${seeds}
    cmd: python stages/train_lstm.py ${item.corpus} ${item.variant} ${item.seed}
    deps:
      - stages/train_lstm.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/lm
      - pipeline/emotrace/lstm
      - pipeline/emotrace/training
      - pipeline/emotrace/scoring/__init__.py
      - pipeline/emotrace/scoring/metrics.py
      - data/features/lstm/${item.corpus}/train
      - data/features/lstm/${item.corpus}/dev
      - data/lm/finetuned/${item.corpus}/forward
      - data/lm/finetuned/${item.corpus}/backward
    params:
      - compute
      - lm.terms
      - lstm.train
      - corpus.${item.corpus}.lstm
      - corpus.${item.corpus}.metric
      - corpus.${item.corpus}.terms
    outs:
      - models/lstm/${item.corpus}/${item.variant}/seed${item.seed}

  # Scoring

  score_kinet:
    matrix:
      corpus: ${corpora}
      variant: ${kinet.variants}
      seed: ${seeds}
    cmd: python stages/score_kinet.py ${item.corpus} ${item.variant} ${item.seed}
    deps:
      - stages/score_kinet.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/kinet
      - pipeline/emotrace/training
      - pipeline/emotrace/scoring/__init__.py
      - pipeline/emotrace/scoring/predictions.py
      - data/features/kinet/${item.corpus}
      - models/kinet/${item.corpus}/${item.variant}/seed${item.seed}
    params:
      - splits
    outs:
      - data/predictions/kinet/${item.corpus}/${item.variant}/seed${item.seed}

  score_lstm:
    matrix:
      corpus: ${corpora}
      variant: ${lstm.variants}
      seed: ${seeds}
    cmd: python stages/score_lstm.py ${item.corpus} ${item.variant} ${item.seed}
    deps:
      - stages/score_lstm.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/lm
      - pipeline/emotrace/lstm
      - pipeline/emotrace/training
      - pipeline/emotrace/scoring/__init__.py
      - pipeline/emotrace/scoring/predictions.py
      - inputs/emolex
      - data/features/lstm/${item.corpus}
      - models/lstm/${item.corpus}/${item.variant}/seed${item.seed}
    params:
      - splits
    outs:
      - data/predictions/lstm/${item.corpus}/${item.variant}/seed${item.seed}

  evaluate:
    foreach: [kinet, lstm]
    do:
      cmd: python stages/evaluate.py ${item}
      deps:
        - stages/evaluate.py
        - stages/runner.py
        - pipeline/emotrace/common
        - pipeline/emotrace/scoring
        - data/corpora
        - data/predictions/${item}
      outs:
        - data/evaluation/${item}
        - models/${item}.json
      metrics:
        - metrics/${item}.json:
            cache: false

  data_metrics:
    desc: Each corpus's audit and knowledge coverage.
    cmd: python stages/data_metrics.py
    deps:
      - stages/data_metrics.py
      - stages/runner.py
      - pipeline/emotrace/common
      - data/audits
      - data/coverage
    params:
      - corpora
    metrics:
      - metrics/data.json:
          cache: false

  report:
    desc: One self-contained page of results.
    cmd: python stages/report.py
    deps:
      - stages/report.py
      - stages/runner.py
      - pipeline/emotrace/common
      - pipeline/emotrace/comparison
      - pipeline/emotrace/report
      - pipeline/emotrace/scoring
      - metrics/data.json
      - metrics/kinet.json
      - metrics/lstm.json
      - data/evaluation/kinet
      - data/evaluation/lstm
      # The rest is for the example dialogues.
      - pipeline/emotrace/features
      - pipeline/emotrace/kinet
      - pipeline/emotrace/knowledge
      - pipeline/emotrace/lm
      - pipeline/emotrace/lstm
      - pipeline/emotrace/predictors
      - pipeline/emotrace/recognizer.py
      - pipeline/emotrace/tables/__init__.py
      - pipeline/emotrace/tables/names.py
      - pipeline/emotrace/training
      - data/corpora
      - models
    params:
      - params.yaml:
    outs:
      - report/index.html

plots:
  - curves:
      title: Learning curves, a line per seed
      template: stages/plots/curves.json
      x: epoch
      y:
        data/evaluation/kinet/curves.json: dev_f1
        data/evaluation/lstm/curves.json: dev_f1
  - confusion:
      title: Confusion matrices, in percent of each label's turns, mean over seeds
      template: stages/plots/confusion.json
      x: prediction
      y:
        data/evaluation/kinet/confusion.json: label
        data/evaluation/lstm/confusion.json: label
