package predicate

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypesThatGrowAreRefusedBeforeTheyAreChecked(t *testing.T) {
	for _, step := range []string{".map(x, {{x: x}: {x: x}})", ".filter(x, {}[x] == x)"} {
		if _, err := entries.Condition("[1]" + strings.Repeat(step, 4) + " == []"); err == nil || !strings.Contains(err.Error(), "at most 3 maps") {
			t.Errorf("%s: got %v", step, err)
		}
	}
	if _, err := entries.Condition("[1]" + strings.Repeat(".map(x, [[[[[[x]]]]]])", 3) + " == []"); err == nil || !strings.Contains(err.Error(), "at most 20 lists") {
		t.Errorf("got %v", err)
	}
	if _, err := entries.Condition(strings.Repeat(`properties == {"a": name} || `, 10) + `properties == {} || properties == {name: kind}`); err != nil {
		t.Error(err)
	}
}

func TestComparingMapsIsChargedByTheirSize(t *testing.T) {
	properties := map[string]string{}
	for i := range 1000 {
		properties[fmt.Sprint(i)] = "v"
	}
	for text, fits := range map[string]bool{`properties.all(k, properties == properties)`: false, `properties.all(k, k in properties)`: true} {
		e, err := entries.Condition(text)
		if err != nil {
			t.Fatal(err)
		}
		if holds, err := e.Holds(t.Context(), Fields{"properties": properties}); holds != fits || (err == nil) != fits {
			t.Errorf("%s = %v, %v", text, holds, err)
		}
	}
}

func TestALoopReadsAFieldOnce(t *testing.T) {
	var asked []string
	e, err := entries.Condition(`[1, 2, 3].all(i, namespace.name != "")`)
	if err != nil {
		t.Fatal(err)
	}
	if holds, err := e.Holds(t.Context(), Fields{"namespace": unreadable{&asked}}); !holds || err != nil || len(asked) != 1 {
		t.Errorf("got %v, %v, after reading %v", holds, err, asked)
	}
}
