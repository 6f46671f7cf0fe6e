"""The 54 tissues of GTEx v10 (GTEx Consortium)."""

import re

_SITES = {
    "Adipose": ("Subcutaneous", "Visceral (Omentum)"),
    "Artery": ("Aorta", "Coronary", "Tibial"),
    "Brain": (
        *("Amygdala", "Anterior cingulate cortex (BA24)", "Caudate (basal ganglia)"),
        *("Cerebellar Hemisphere", "Cerebellum", "Cortex", "Frontal Cortex (BA9)", "Hippocampus"),
        *("Hypothalamus", "Nucleus accumbens (basal ganglia)", "Putamen (basal ganglia)"),
        *("Spinal cord (cervical c-1)", "Substantia nigra"),
    ),
    "Breast": ("Mammary Tissue",),
    "Cells": ("Cultured fibroblasts", "EBV-transformed lymphocytes"),
    "Cervix": ("Ectocervix", "Endocervix"),
    "Colon": ("Sigmoid", "Transverse"),
    "Esophagus": ("Gastroesophageal Junction", "Mucosa", "Muscularis"),
    "Heart": ("Atrial Appendage", "Left Ventricle"),
    "Kidney": ("Cortex", "Medulla"),
    "Muscle": ("Skeletal",),
    "Nerve": ("Tibial",),
    "Skin": ("Not Sun Exposed (Suprapubic)", "Sun Exposed (Lower leg)"),
    "Small Intestine": ("Terminal Ileum",),
}
_WHOLE = (
    *("Adrenal Gland", "Bladder", "Fallopian Tube", "Liver", "Lung", "Minor Salivary Gland"),
    *("Ovary", "Pancreas", "Pituitary", "Prostate", "Spleen", "Stomach", "Testis", "Thyroid"),
    *("Uterus", "Vagina", "Whole Blood"),
)
_TITLES = [*_WHOLE, *(f"{organ} - {site}" for organ, sites in _SITES.items() for site in sites)]

TISSUES = {
    re.sub(r"[()]", "", title.lower()).replace(" - ", "_").replace(" ", "_"): title
    for title in sorted(_TITLES)
}
"""Each tissue's name, by the slug that GTEx's file names have."""
