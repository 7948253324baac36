"""The files of the error analysis in the results directory, with their captions. Any of them may be absent."""

from bwe.report.file_names import GROUP_FILES, list_figure_files

PHONE_ERRORS_FILE = "phone_errors.tsv"
DISTORTION_FILE = "phone_distortion.tsv"
WORD_CONFUSIONS_FILE = "word_confusions.tsv"
PHONE_CONFUSIONS_FILE = "phone_confusions.tsv"
CHANGED_UTTERANCES_FILE = "changed_utterances.tsv"

# File name -> caption, in the order of the report. The tables by group are in GROUP_FILES.
ANALYSIS_TABLE_CAPTIONS = {
    PHONE_ERRORS_FILE: "Errors per 100 phones of each class, from the pronunciations of the recognised words.",
    DISTORTION_FILE: "High-band log-spectral distortion in dB, by the phone class of the original speech.",
    WORD_CONFUSIONS_FILE: "The commonest word substitutions.",
    PHONE_CONFUSIONS_FILE: "The commonest phone substitutions.",
    CHANGED_UTTERANCES_FILE: "The utterances that each condition helps and harms most.",
}
# Figure name -> caption, in the order of the report. Each figure's title names its test set, channel and model.
ANALYSIS_FIGURE_CAPTIONS = {
    "wer_by_group": "WER by age, sex and pitch, and the gain over interpolation with its 95% interval.",
    "wer_by_speaker": "Each speaker's WER against that with interpolation. Points below the diagonal are gains.",
    "phone_errors": ANALYSIS_TABLE_CAPTIONS[PHONE_ERRORS_FILE],
    "phone_distortion": ANALYSIS_TABLE_CAPTIONS[DISTORTION_FILE],
    "confusions": "The commonest substitutions, as reference → hypothesis.",
    "changed_utterances": "Word errors in the utterances that are helped and harmed most.",
}
# A new wer.tsv makes all of these out of date.
ANALYSIS_FILES = [GROUP_FILES["pitch"], *ANALYSIS_TABLE_CAPTIONS, *list_figure_files(ANALYSIS_FIGURE_CAPTIONS)]
