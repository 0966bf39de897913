// The undefined-behaviour sanitizer learns whether a vtable is readable by writing it to a new pipe. In a process with
// no descriptor left it gets no pipe, and calls a sound object's vtable invalid. The linker puts this function around
// that probe (see --wrap in CMakeLists.txt). If the memory is unreadable after all, the read itself is reported.
#include <cerrno>
#include <cstdint>
#include <utility>

namespace penstock::test {

bool probeWithPipe(std::uintptr_t start, std::uintptr_t size) asm("__real_" IS_READABLE);
bool probe(std::uintptr_t start, std::uintptr_t size) asm("__wrap_" IS_READABLE);

bool probe(std::uintptr_t start, std::uintptr_t size) {
    const int callersError = std::exchange(errno, 0);
    const bool readable = probeWithPipe(start, size) || errno == EMFILE;
    errno = callersError;
    return readable;
}

} // namespace penstock::test
