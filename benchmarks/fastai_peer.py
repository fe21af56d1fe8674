"""fastai's AWD_LSTM with its own loaders and Learner, given our sizes, weights and recipe."""

from functools import partial
from typing import Any

import torch
from fastai.callback.schedule import ParamScheduler
from fastai.callback.training import GradientClip
from fastai.data.core import DataLoaders
from fastai.losses import CrossEntropyLossFlat
from fastai.metrics import accuracy
from fastai.optimizer import Adam
from fastai.text.data import LMDataLoader, Pad_Chunk, SortedDL, TensorText
from fastai.text.learner import TextLearner
from fastai.text.models.awdlstm import AWD_LSTM, awd_lstm_clas_split
from fastai.text.models.core import get_language_model, get_text_classifier

from emotrace.lm.awd_lstm import AWDLSTM
from emotrace.lm.layout import PAD, Ids
from emotrace.lm.recipes import ADAM_BETAS, SCHEDULE
from emotrace.lstm.task import Split
from emotrace.params import Fit, LSTMRegularisation, LSTMTraining
from emotrace.training.devices import best_device


def config_of(encoder: AWDLSTM, settings: LSTMRegularisation) -> dict[str, Any]:
    shape, drop = encoder.shape, settings.dropout
    return {
        "emb_sz": shape.embedding,
        "n_hid": shape.hidden,
        "n_layers": shape.layers,
        "pad_token": PAD,
        "input_p": drop.input,
        "weight_p": drop.weight,
        "embed_p": drop.embedding,
        "hidden_p": drop.hidden,
        "output_p": drop.output,
    }


@torch.no_grad()
def copy_encoder(ours: AWDLSTM, theirs: Any) -> None:
    """Give fastai's encoder our weights, and check that the two then give the same states."""
    theirs.encoder.weight.copy_(ours.embedding)
    for layer, wrapper in zip(ours.layers, theirs.rnns, strict=True):
        for name, weight in layer.named_parameters():
            if name == "weight_hh":
                wrapper.weight_hh_l0_raw.copy_(weight)
            else:
                getattr(wrapper.module, f"{name}_l0").copy_(weight)
    ids = torch.randint(ours.shape.words, (20, 4))
    states = theirs.eval()(ids.T).transpose(0, 1)
    torch.testing.assert_close(ours.eval()(ids)[0], states, atol=1e-4, rtol=0)


def make_learner(loaders: list[Any], model: Any, settings: LSTMRegularisation, **more: Any) -> Any:
    learner = TextLearner(
        DataLoaders(*loaders, device=best_device()),
        model.to(best_device()),
        alpha=settings.ar,
        beta=settings.tar,
        loss_func=CrossEntropyLossFlat(),
        opt_func=partial(
            Adam, mom=ADAM_BETAS[0], sqr_mom=ADAM_BETAS[1], eps=1e-8, decouple_wd=False
        ),
        wd=settings.weight_decay,
        cbs=GradientClip(settings.clip),
        **more,
    )
    learner.logger = lambda *_: None
    learner.remove_cbs([cb for cb in learner.cbs if cb.name == "progress"])
    return learner


def fit(learner: Any, epochs: int, rate: Any) -> list[float]:
    """Train, and return the last epoch's dev loss and metrics."""
    learner.fit(epochs, cbs=ParamScheduler({"lr": lambda progress: rate * SCHEDULE(progress)}))
    return list(learner.recorder.values[-1][1:])


def language_learner(
    encoder: AWDLSTM, train: Ids, dev: Ids, rows: int, window: int, settings: LSTMRegularisation
) -> Any:
    config = config_of(encoder, settings) | {"tie_weights": True, "out_bias": False}
    model = get_language_model(AWD_LSTM, encoder.shape.words, config)
    copy_encoder(encoder, model[0])
    loaders = [
        LMDataLoader([TensorText(torch.tensor(text).long())], bs=count, seq_len=window)
        for text, count in ((train, rows), (dev, min(rows, len(dev) // window + 1)))
    ]
    return make_learner(loaders, model, settings)


def classifier_learner(
    encoder: AWDLSTM, train: Split, dev: Split, classes: int, rows: int, settings: LSTMTraining
) -> Any:
    model = get_text_classifier(
        AWD_LSTM,
        encoder.shape.words,
        classes,
        config=config_of(encoder, settings),
        lin_ftrs=[settings.hidden],
        ps=[settings.head_dropout],
    )
    copy_encoder(encoder, model[0].module)
    loaders = []
    for split in (train, dev):
        texts = torch.tensor(split.sequences.ids).long().split(split.sequences.lengths.tolist())
        pairs = list(zip(map(TensorText, texts), torch.tensor(split.gold), strict=True))
        shuffle = split is train
        loaders.append(
            SortedDL(
                pairs,
                bs=rows,
                shuffle=shuffle,
                drop_last=shuffle,
                before_batch=Pad_Chunk(),
                num_workers=0,
            )
        )
    return make_learner(loaders, model, settings, splitter=awd_lstm_clas_split, metrics=accuracy)


def unfreeze_and_fit(learner: Any, plan: Fit, rate_decay: float) -> list[float]:
    """ULMFiT's three phases, with its rates by layer."""
    depths = torch.arange(len(learner.splitter(learner.model))).flip(0).numpy()
    for frozen, epochs in ((-1, 1), (-2, 1), (0, plan.epochs - 2)):
        learner.freeze_to(frozen)
        scores = fit(learner, epochs, plan.rate / rate_decay**depths)
    return scores
