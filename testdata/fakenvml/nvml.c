// A fake libnvidia-ml.so.1 for tests; internal/fakegpu builds and drives it.
//
// The file that FAKE_NVML_CONFIG names describes the machine. Every call reads
// it afresh, so a test can change the machine under a running program. Each
// line is a key, a space and a value:
//
//   init_error 0          what nvmlInit returns
//   driver 550.54.15
//   cuda_version 12040
//   cards 2
//   0.error 15            what every call on card 0 returns
//   0.uuid GPU-...        also name, major, minor, compute_mode, total_bytes
//   1.mig 1               MIG is enabled on card 1
//   1.0.uuid MIG-...      its instance 0; also name, total_bytes
//
// A call whose key is absent returns NOT_SUPPORTED.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  SUCCESS = 0,
  UNINITIALIZED = 1,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NOT_FOUND = 6,
  INSUFFICIENT_SIZE = 7,
  DRIVER_NOT_LOADED = 9,
};

enum { MAX_CARDS = 64, MAX_INSTANCES = 7, SLOTS = 1 + MAX_INSTANCES, MAX_LINE = 256 };

// A handle points into this table: slot 0 is the card, the rest its instances.
// NULL stands for the machine.
typedef const char *handle;
static const char handles[MAX_CARDS * SLOTS];

typedef struct {
  unsigned long long total, free, used;
} memory_info;

static _Atomic int clients;

// lookup copies the value of one of d's keys.
static int lookup(handle d, const char *name, char *value, size_t size) {
  char key[MAX_LINE], line[MAX_LINE];
  int card = d ? (d - handles) / SLOTS : 0, slot = d ? (d - handles) % SLOTS : 0;
  int n = !d     ? snprintf(key, sizeof key, "%s ", name)
          : slot ? snprintf(key, sizeof key, "%d.%d.%s ", card, slot - 1, name)
                 : snprintf(key, sizeof key, "%d.%s ", card, name);

  const char *path = getenv("FAKE_NVML_CONFIG");
  FILE *f = path ? fopen(path, "re") : NULL;
  if (!f) return DRIVER_NOT_LOADED;
  int ret = NOT_SUPPORTED;
  while (ret == NOT_SUPPORTED && fgets(line, sizeof line, f)) {
    if (strncmp(line, key, n) != 0) continue;
    line[strcspn(line, "\n")] = 0;
    ret = (size_t)snprintf(value, size, "%s", line + n) < size ? SUCCESS : INSUFFICIENT_SIZE;
  }
  fclose(f);
  return ret;
}

// fault returns the error code under a key, or SUCCESS if there is none.
static int fault(handle d, const char *name) {
  char value[MAX_LINE];
  int ret = lookup(d, name, value, sizeof value);
  return ret == SUCCESS ? atoi(value) : ret == NOT_SUPPORTED ? SUCCESS : ret;
}

static int get_text(handle d, const char *name, char *value, size_t size) {
  if (!clients) return UNINITIALIZED;
  int ret = d ? fault(d - (d - handles) % SLOTS, "error") : SUCCESS;
  return ret ? ret : lookup(d, name, value, size);
}

static int get_int(handle d, const char *name, int *out) {
  char value[MAX_LINE];
  int ret = get_text(d, name, value, sizeof value);
  if (!ret) *out = atoi(value);
  return ret;
}

int nvmlInit_v2(void) {
  int ret = fault(NULL, "init_error");
  if (!ret) clients++;
  return ret;
}

int nvmlShutdown(void) {
  if (!clients) return UNINITIALIZED;
  clients--;
  return SUCCESS;
}

const char *nvmlErrorString(int ret) { return ret ? "fake NVML error" : "Success"; }

int nvmlSystemGetDriverVersion(char *s, unsigned n) { return get_text(NULL, "driver", s, n); }
int nvmlSystemGetCudaDriverVersion(int *v) { return get_int(NULL, "cuda_version", v); }
int nvmlDeviceGetCount_v2(int *n) { return get_int(NULL, "cards", n); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *d) {
  int cards, ret = nvmlDeviceGetCount_v2(&cards);
  if (ret) return ret;
  if (index >= (unsigned)cards || index >= MAX_CARDS) return INVALID_ARGUMENT;
  *d = handles + index * SLOTS;
  return fault(*d, "error");
}

int nvmlDeviceGetUUID(handle d, char *s, unsigned n) { return get_text(d, "uuid", s, n); }
int nvmlDeviceGetName(handle d, char *s, unsigned n) { return get_text(d, "name", s, n); }
int nvmlDeviceGetComputeMode(handle d, int *mode) { return get_int(d, "compute_mode", mode); }

int nvmlDeviceGetCudaComputeCapability(handle d, int *major, int *minor) {
  int ret = get_int(d, "major", major);
  return ret ? ret : get_int(d, "minor", minor);
}

int nvmlDeviceGetMemoryInfo(handle d, memory_info *m) {
  char value[MAX_LINE];
  int ret = get_text(d, "total_bytes", value, sizeof value);
  if (ret) return ret;
  m->total = m->free = strtoull(value, NULL, 10);
  m->used = 0;
  return SUCCESS;
}

int nvmlDeviceGetMigMode(handle d, int *current, int *pending) {
  int ret = get_int(d, "mig", current);
  if (!ret) *pending = *current;
  return ret;
}

int nvmlDeviceGetMaxMigDeviceCount(handle d, int *n) {
  int enabled, ret = get_int(d, "mig", &enabled);
  *n = ret ? 0 : MAX_INSTANCES;
  return ret == NOT_SUPPORTED ? SUCCESS : ret;
}

int nvmlDeviceGetMigDeviceHandleByIndex(handle d, unsigned index, handle *instance) {
  if (index >= MAX_INSTANCES) return INVALID_ARGUMENT;
  char uuid[MAX_LINE];
  *instance = d + 1 + index;
  int ret = get_text(*instance, "uuid", uuid, sizeof uuid);
  return ret == NOT_SUPPORTED ? NOT_FOUND : ret;
}
