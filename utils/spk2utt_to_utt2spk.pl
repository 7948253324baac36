#!/usr/bin/env bash
# Usage: utils/spk2utt_to_utt2spk.pl [<spk2utt>] > utt2spk
# Lists each utterance's speaker.
. "$(dirname "$0")/../utils/path.sh"
exec bwe spk2utt-to-utt2spk "$@"
