# Each program twice: NAME.host for this machine and NAME.elf for a Cortex-M4. .ci/cortex-m4 sets `root`.
here := $(root)/tests/embedded
vpath %.c $(here)
vpath %.cpp $(here)

warnings := -Wall -Wextra -Wpedantic -Werror
c_flags := -std=c99 $(warnings) -Wdouble-promotion -I. -MMD
cpp_flags := -std=c++20 $(warnings) -Wno-psabi -Wno-maybe-uninitialized -Wno-array-bounds -fno-exceptions -fno-rtti \
             -DNDEBUG -I$(root)/include -I$(root)/tests -isystem /usr/include/eigen3 -MMD
board := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -ffunction-sections -fdata-sections
link := -nostartfiles -specs=nano.specs -specs=nosys.specs -T $(here)/board.ld -Wl,--gc-sections

programs := critic trainer policy exported
all: $(programs:=.elf) $(programs:=.host)
.SECONDARY:

exported.host: policy_c.host.o actor_c.host.o
exported.elf: policy_c.board.o actor_c.board.o
exported.host.o exported.board.o: policy_c.c actor_c.c
policy_c.c actor_c.c &: export.host.o
	g++ $< -o export && ./export

%.host: %.host.o host.host.o
	g++ $^ -o $@
%.elf: %.board.o board.board.o
	arm-none-eabi-g++ $(board) $(link) $^ -o $@

%.host.o: %.cpp
	g++ $(cpp_flags) -c $< -o $@
%.host.o: %.c
	gcc $(c_flags) -c $< -o $@
%.board.o: %.cpp
	arm-none-eabi-g++ $(board) $(cpp_flags) -fno-threadsafe-statics -c $< -o $@
%.board.o: %.c
	arm-none-eabi-gcc $(board) $(c_flags) -c $< -o $@

-include $(wildcard *.d)
