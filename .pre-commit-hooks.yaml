- id: ldaspec-fmt
  name: ldaspec fmt
  description: Lay .lda specs out in the standard way.
  entry: ldaspec fmt
  language: python
  files: \.lda$

# A change to a data file or to an included spec can break a spec that wasn't touched, so all of them are checked.
- id: ldaspec-check
  name: ldaspec check
  description: Check .lda specs against their data's columns.
  entry: ldaspec check
  language: python
  args: ["."]
  pass_filenames: false
  files: \.(lda|csv|tsv|txt|gz|xlsx|xls|ods|parquet|sav|dta|sas7bdat)$
