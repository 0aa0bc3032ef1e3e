"""The choices that define an autoencoder and its training."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Width = Annotated[int, Field(ge=1, le=1000)]


class AutoencoderSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    layers: tuple[Width, ...] = Field(default=(50, 20, 10, 3), min_length=1, max_length=8)
    activation: Literal["sigmoid", "relu"] = "sigmoid"
    linear_output: bool = False  # otherwise the inputs must lie in the activation's range
    penalty: Literal["l2", "l1"] = "l2"
    penalty_weight: float = Field(default=0.001, ge=0)  # the paper's lambda
    sparsity_weight: float = Field(default=1.0, ge=0)  # its beta
    sparsity_target: float = Field(default=0.5, gt=0, lt=1)  # its rho

    layer_steps: int = Field(default=1000, ge=1)  # of scaled conjugate gradient, for each layer
    layer_rows: int = Field(default=20_000, ge=2)  # the most rows that those steps look at

    tuning_steps: int = Field(default=0, ge=0)  # of Adam, on the whole stack afterwards
    tuning_batch: int = Field(default=128, ge=2)
    tuning_rate: float = Field(default=0.01, gt=0)
    tuning_noise: float = Field(
        default=0.0, ge=0
    )  # added to the code, which pushes unlike records apart
