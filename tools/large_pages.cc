// The program asks for huge pages for its large arrays. At a million ranks, touching them in small
// pages takes almost as long as the simulation. The libraries leave this to their callers.
#ifndef __SANITIZE_ADDRESS__

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

void* operator new(size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  void* const memory = std::malloc(size > 0 ? size : 1);
  if (memory == nullptr) throw std::bad_alloc();
  void* first = memory;
  if (size >= kHugePage && std::align(kHugePage, kHugePage, first, size) != nullptr)
    madvise(first, size - size % kHugePage, MADV_HUGEPAGE);
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

#endif
