bloomline_test(engine_test LABEL engine SOURCES
  batch_test.cc error_rate_test.cc filter_test.cc format_test.cc key_kind_test.cc overfill_test.cc
  sizing_test.cc strategy_test.cc)
