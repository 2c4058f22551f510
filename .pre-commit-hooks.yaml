- id: ldaspec-fmt
  name: ldaspec fmt
  description: Lay .lda specs out in the standard way.
  entry: ldaspec fmt
  language: python
  files: \.lda$

# Changing or deleting any file that a spec reads can break it, and pre-commit lists no deleted file, so it always runs.
- id: ldaspec-check
  name: ldaspec check
  description: Check .lda specs against their data's columns.
  entry: ldaspec check
  language: python
  args: ["."]
  pass_filenames: false
  always_run: true
