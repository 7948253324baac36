#!/usr/bin/env bash
# Usage: utils/utt2spk_to_spk2utt.pl [<utt2spk>] > spk2utt
# Lists each speaker's utterances.
. "$(dirname "$0")/../utils/path.sh"
exec bwe utt2spk-to-spk2utt "$@"
