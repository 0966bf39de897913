penstock_library(policy
  SOURCES
    address.cpp calendar.cpp fault.cpp ids.cpp path.cpp policy.cpp secret.cpp text.cpp time.cpp
    describe.cpp document.cpp policy_reader.cpp policy_writer.cpp review.cpp toml.cpp
  PUBLIC Boost::json fmt::fmt absl::strings
  PRIVATE absl::time OpenSSL::Crypto tomlplusplus::tomlplusplus)
