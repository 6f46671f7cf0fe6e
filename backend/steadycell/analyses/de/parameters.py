"""The settings of a differential expression job."""

from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from steadycell.analyses.parameters import SyntheticParameters

TestName = Literal["wilcox", "t", "bimod", "lr", "poisson", "negbinom"]
TEST_TITLES: dict[str, str] = {
    "wilcox": "Wilcoxon rank-sum",
    "t": "Welch's t",
    "bimod": "Bimodal likelihood-ratio",
    "lr": "Logistic regression",
    "poisson": "Poisson likelihood-ratio",
    "negbinom": "Negative binomial likelihood-ratio",
}


def _label_text(label: Any) -> Any:
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return str(label) if isinstance(label, int) else label


class Parameters(SyntheticParameters):
    """Find the genes that differ between groups or conditions, and which of them are stable."""

    summary_only: ClassVar[frozenset[str]] = frozenset(
        {"alpha", "max_p", "min_fold_change", "max_interval", "min_support"}
    )

    group_by: str | None = Field(
        None,
        title="Group column",
        description="The annotation that names cell types or clusters.",
    )
    condition_by: str | None = Field(
        None,
        title="Condition column",
        description="The annotation that names conditions, which come from different samples.",
    )
    groups: list[str] = Field(
        [],
        max_length=2,
        title="Groups to compare",
        description="Two levels, A and B; a positive fold change means higher in A. With none, "
        "each group is compared with the rest. With two uploads, the names to give them.",
    )
    tests: list[TestName] = Field(
        ["wilcox"],
        min_length=1,
        title="Tests",
        description="Any of wilcox, t, bimod, lr, poisson and negbinom. All see the same "
        "synthetic samples, and the first gives the headline.",
    )
    same_donor: bool = Field(
        False,
        title="The groups come from the same donor",
        description="Compare groups as cell types of one donor although they were sequenced as "
        "separate samples, as sorted populations are. Between conditions: a batch or replicate "
        "label found in both is one donor.",
    )
    pathways: Literal["go", "kegg", "none"] = Field(
        "go",
        title="Pathways",
        description="GO biological process, KEGG (downloaded on first use) or none. Gene sets "
        "of your own take their place.",
    )
    alpha: float = Field(
        0.05,
        gt=0,
        le=0.5,
        title="Share outside the intervals (α)",
        description="An interval holds the central 1 − α of the synthetic samples.",
    )
    max_p: float = Field(
        0.05,
        gt=0,
        lt=1,
        title="Significance threshold",
        description="A gene is significant when its adjusted p-value is below this.",
    )
    min_fold_change: float = Field(
        0.0,
        ge=0,
        le=20,
        title="Smallest log2 fold change",
        description="A significant gene must also change by at least this much, up or down.",
    )
    max_interval: float = Field(
        0.05,
        gt=0,
        le=1,
        title="Longest stable interval",
        description="A stable gene's interval of adjusted p-values is shorter than this.",
    )
    min_support: float = Field(
        0.95,
        ge=0,
        le=1,
        title="Least support",
        description="A stable gene is significant, in the same direction, in at least this share "
        "of the synthetic samples.",
    )

    @field_validator("groups", mode="before")
    @classmethod
    def _labels_as_text(cls, groups: Any) -> Any:
        # Scripts pass the values of a column: NumPy's numbers, 3.0 for cluster 3, or True.
        groups = groups.tolist() if hasattr(groups, "tolist") else groups
        if not isinstance(groups, list | tuple):
            return groups
        return [_label_text(group) for group in groups]

    @field_validator("groups")
    @classmethod
    def _two_different_groups(cls, groups: list[str]) -> list[str]:
        if len(groups) == 1:
            raise ValueError("name two groups, or none to compare each group with the rest")
        if len(set(groups)) < len(groups):
            raise ValueError(f"both are '{groups[0]}', so they overlap. Choose different groups")
        return groups

    @field_validator("tests", mode="before")
    @classmethod
    def _each_test_once(cls, tests: Any) -> Any:
        # Seurat spells one of them "LR".
        if isinstance(tests, list | tuple) and all(isinstance(test, str) for test in tests):
            return list(dict.fromkeys(test.lower() for test in tests))
        return tests
