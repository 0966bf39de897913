add_subdirectory(models)
add_subdirectory(widgets)
add_subdirectory(pages)
add_subdirectory(shell)
