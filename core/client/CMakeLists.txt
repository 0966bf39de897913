penstock_library(client SOURCES admin_client.cpp PUBLIC Penstock::policy Qt6::Network)
