# shellcheck shell=bash
# The option --test-speakers, which the recipes for speechocean762 share.

test_speakers=all

# Call this after parse_recipe_options. The note, which is shown with every table, then names the selection.
configure_test_speakers() {
  case $test_speakers in
    all) ;;
    published) note="$note Test speakers: the published 32 children and 8 adults (--test-speakers published)." ;;
    *) exit_with_error "--test-speakers takes all or published, not '$test_speakers'" ;;
  esac
  record_corpus_settings test_speakers
}
