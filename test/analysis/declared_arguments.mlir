// RUN: prerun-opt --const-propagate='entry=main const-args=0-1,3' %s \
// RUN:   | FileCheck %s --check-prefix=RANGES --implicit-check-not=pre_run
// RANGES: @main(%arg0: f32 {my.note, prerun.const}, %arg1: f32 {prerun.const}, %arg2: f32, %arg3: f32 {prerun.const})
// RANGES: arith.addf {{.*}}pre_run
// RANGES: math.exp {{.*}}pre_run

// A names file as editors save it: a byte order mark, CRLF, stray spaces and a blank last line.
// RUN: printf '\xef\xbb\xbfa.weight\r\n b bias \r\n-\r\n-\r\n\r\n' > %t.names
// RUN: prerun-opt --const-propagate='entry=main param-names=%t.names' %s \
// RUN:   | FileCheck %s --check-prefix=NAMES --implicit-check-not=pre_run
// NAMES: @main(%arg0: f32 {my.note, prerun.param = "a.weight"}, %arg1: f32 {prerun.param = "b bias"}, %arg2: f32, %arg3: f32)
// NAMES: arith.addf {{.*}}pre_run

// RUN: printf 'a\nb\n' > %t.short
// RUN: printf '\xff\xfea\x00\n\x00' > %t.wide
// RUN: not prerun-opt --const-propagate='const-args=0' %s 2> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main const-args=2-4' %s 2>> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main const-args=1-0' %s 2>> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main const-args=0,' %s 2>> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main param-names=%t.short' %s 2>> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main param-names=%t.wide' %s 2>> %t.errors
// RUN: not prerun-opt --const-propagate='entry=main param-names=%t.absent' %s 2>> %t.errors
// RUN: FileCheck %s --check-prefix=ERRORS < %t.errors
// ERRORS: error: {{.*}}entry=
// ERRORS: error: const-args=2-4 goes past the 4 arguments of @main
// ERRORS: error: const-args=1-0 is not a list
// ERRORS: error: const-args=0, is not a list
// ERRORS: error: '{{.*}}.short' has 2 names, but @main has 4 arguments
// ERRORS: error: '{{.*}}.wide' is not UTF-8 text
// ERRORS: error: {{.*}}.absent

func.func @main(%a: f32 {my.note}, %b: f32, %c: f32, %d: f32) {
  %0 = arith.addf %a, %b : f32
  %1 = arith.mulf %0, %c : f32
  %2 = math.exp %d : f32
  return
}

func.func @other() {
  return
}
