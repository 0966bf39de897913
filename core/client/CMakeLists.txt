penstock_library(client SOURCES admin_client.cpp wording.cpp pending_import.cpp PUBLIC Penstock::policy Qt6::Network)
