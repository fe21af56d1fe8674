"""The baseline: KI-Net by DialogXL's method, on transformers' layers.

A padded batch of dialogues advances one turn position at a time. Each layer keeps its inputs as
memory, padded only to the longest in the batch, and projects them again at every position.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from emotrace.kinet.inputs import NOTHING


class Recurrence(nn.Module):
    def __init__(self, reference, kinet):
        """`reference` is transformers' encoder. The new weights are those of `kinet`."""
        super().__init__()
        self.reference, self.context = reference, kinet.config.context
        self.is_xlnet = reference.config.model_type == "xlnet"
        self.layers = reference.layer if self.is_xlnet else reference.encoder.layer
        self.turn_bias = getattr(kinet.encoder, "turn_bias", None)
        self.head_kinds = kinet.encoder.head_kinds.tolist()
        self.concepts, self.matching = kinet.concepts, kinet.matching
        self.classify, self.spip = kinet.classify, kinet.spip

    def forward(self, turns):
        """Yield the rows, logits and SPIP's errors of each turn position."""
        device = self.classify.weight.device
        memories = {}  # dialogue: (turn and speaker of each piece, each layer's inputs)
        for position in range(turns.turn.max() + 1):
            rows = np.flatnonzero(turns.turn == position)
            step = turns.take(rows)
            sizes = step.size.tolist()
            pieces = pad_sequence(torch.from_numpy(step.pieces).split(sizes), True).to(device)
            real = (torch.arange(pieces.shape[1]) < torch.tensor(sizes)[:, None]).to(device)
            states = self.encode(step, pieces, real, memories)
            errors = states.new_zeros(0)
            if len(step.phrases.row):
                logits = self.spip(states[real], step, step.phrases)
                errors = self.spip.errors(logits, step.phrases)
            yield rows, self.head(step, pieces, states, real), errors

    def encode(self, step, pieces, real, memories):
        model, device, keep = self.reference, pieces.device, self.context.memory
        empty = torch.zeros(0, 2, dtype=torch.int64), [torch.zeros(0, 768).to(device)] * 12
        before = [memories.get(dialogue, empty) for dialogue in step.dialogue]
        tags = pad_sequence([tag for tag, _ in before], True, -1, "left").to(device)
        distance, filled = int(step.turn[0]) - tags[..., 0], tags[..., 0] >= 0
        same = tags[..., 1] == torch.from_numpy(step.speaker % 2**20).to(device)[:, None]
        rules = torch.stack([distance <= self.context.window, filled, same, ~same], 1)
        earlier = (rules & filled[:, None])[:, self.head_kinds]
        seen = torch.cat([earlier, real[:, None].expand(-1, earlier.shape[1], -1)], 2)
        distance = functional.pad(distance.clamp(max=7), (0, pieces.shape[1]))

        if self.is_xlnet:
            states = model.dropout(model.word_embedding(pieces))
            shape = pieces.shape[1], seen.shape[2], len(pieces)
            positions = model.dropout(model.relative_positional_encoding(*shape).to(device))
            hidden = (~seen).permute(2, 0, 1)[None].float()
        else:
            states = model.embeddings(pieces.masked_fill(~real, model.config.pad_token_id))
            bias = self.turn_bias[:, distance].transpose(0, 1).masked_fill(~seen, -torch.inf)
        inputs = []
        for number, layer in enumerate(self.layers):
            past = pad_sequence([kept[number] for _, kept in before], True, 0, "left")
            inputs.append(states.detach())
            if self.is_xlnet:
                arguments = None, hidden, None, positions, None, past.transpose(0, 1)
                states = layer(states.transpose(0, 1), *arguments)[0].transpose(0, 1)
            else:
                states = self.bert_layer(layer, states, past, bias[:, :, None])

        for row, (tag, kept) in enumerate(before):
            size = step.size[row]
            new = torch.tensor([[step.turn[row], step.speaker[row] % 2**20]]).expand(size - 1, 2)
            memories[step.dialogue[row]] = (
                torch.cat([tag, new])[-keep:],
                [torch.cat([a, b[row, 1:size]])[-keep:] for a, b in zip(kept, inputs, strict=True)],
            )
        return model.dropout(states) if self.is_xlnet else states

    def bert_layer(self, layer, states, past, bias):
        attention, both = layer.attention.self, torch.cat([past, states], 1)
        parts = attention.query(states), attention.key(both), attention.value(both)
        parts = [part.unflatten(2, (12, -1)).transpose(1, 2) for part in parts]
        rate = attention.dropout.p if self.training else 0.0
        attended = functional.scaled_dot_product_attention(*parts, bias, dropout_p=rate)
        states = layer.attention.output(attended.transpose(1, 2).flatten(2), states)
        return layer.output(layer.intermediate(states), states)

    def head(self, step, pieces, states, real):
        embed, graph = self.reference.get_input_embeddings(), step.graph
        k = self.concepts.average(embed.weight).repeat(len(step.pieces), 1)
        if (known := np.flatnonzero(step.words != NOTHING)).size:
            edges = [slice(*graph.bounds[word : word + 2]) for word in step.words[known]]
            concepts, weights = (
                pad_sequence([torch.from_numpy(values[e]) for e in edges], True).to(pieces.device)
                for values in (graph.pieces, graph.weights)
            )
            vectors = embed(concepts)
            scores = weights * (vectors @ embed(pieces[real][known])[..., None])[..., 0]
            alpha = scores.masked_fill(weights == 0, -torch.inf).softmax(1)
            k[known] = (alpha[:, None] @ vectors)[:, 0]
        u = torch.cat([states, torch.zeros_like(states).masked_scatter(real[..., None], k)], 2)
        _, w_key, w_product = self.matching.similarity.weight.view(3, -1)
        scores = (u * w_product + w_key) @ u.mT
        q = scores.masked_fill(~real[:, None], -torch.inf).softmax(2) * real[..., None]
        v, v_hat = q @ u, q @ q.mT @ u
        c = self.matching.project(torch.cat([u, v, u - v, u * v, v_hat, u - v_hat], 2))
        return self.classify(c.masked_fill(~real[..., None], -torch.inf).max(1).values)


def sorted_batches(turns, size):
    """Each batch's rows. Dialogues are sorted by length, as in DialogXL, to save padding."""
    dialogues = np.split(np.arange(len(turns)), np.flatnonzero(turns.turn == 0)[1:])
    dialogues.sort(key=len)
    starts = range(0, len(dialogues), size)
    return [np.sort(np.concatenate(dialogues[start : start + size])) for start in starts]
