package step

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const withTerraform = `terraform: "*"`

func TestTerraformVariablesLastUntilTheyAreSetAgain(t *testing.T) {
	script := mustBuild(t, withTerraform, `- terraform: {run: apply, vars: {size: 1, name: a}}
- terraform: {run: apply, vars: {size: "${{ values.size }}"}}
- terraform: {run: plan}`)
	for i, want := range []string{"map[name:a size:1]", "map[name:a size:3]", "map[name:a size:3]"} {
		if got := fmt.Sprint(script.Steps[i].Terraform.Vars); got != want {
			t.Errorf("step %d has %s; want %s", i, got, want)
		}
	}
	if apply, plan := script.Steps[0], script.Steps[2]; apply.Milestone != timeline.TerraformApply || plan.Milestone != "" || !apply.Lasting {
		t.Errorf("got %+v and %+v", apply, plan)
	}
}

func TestOnlyWhatTerraformIsToldSetsTwoStepsApart(t *testing.T) {
	steps := mustBuild(t, withTerraform, `- terraform: {run: apply}
- terraform: {run: apply, name: second, mayFailWith: is forbidden, record: {count: "1"}}
- terraform: {run: apply, targets: [a.b]}`).Steps
	if bare, noted, targeted := sends(t, steps[0]), sends(t, steps[1]), sends(t, steps[2]); bare != noted || bare == targeted {
		t.Errorf("they send %s, %s and %s", bare, noted, targeted)
	}
	if got := steps[1].Terraform; got.Name != "second" || got.MayFailWith.String() != "is forbidden" || got.Record["count"] != "1" {
		t.Errorf("got %+v", got)
	}
}

func TestATerraformResultCanBeReadOnlyAfterItsStep(t *testing.T) {
	const require = `require: {that: it worked, cel: "terraform('first').ok"}`
	mustBuild(t, withTerraform, "- terraform: {run: apply, name: first}\n- "+require)
	wantRefused(t, withTerraform, map[string]string{require + "\n- terraform: {run: apply, name: first}": "first"})
}

func TestTerraformRefusesFieldsThatItsRunDoesNotTake(t *testing.T) {
	wantRefused(t, "", map[string]string{"terraform: {run: apply}": `needs "terraform" under needs`})
	wantRefused(t, withTerraform, map[string]string{
		"terraform: {run: destroy}":                                     `"destroy"`,
		"terraform: {run: import, address: a.b}":                        "import takes address and id",
		"terraform: {run: import, address: a.b, id: c, targets: [a.b]}": "import takes address and id",
		"terraform: {run: apply, id: c}":                                "import takes address and id",
		"terraform: {run: plan, record: {a: '1'}}":                      "record is evaluated after an apply",
		"terraform: {run: apply, record: {a: 'exits(1)'}}":              "exits",
		"terraform: {run: apply, mayFailWith: '.*'}":                    "matches every error",
	})
}

func TestTerraformCommandsAreWrittenDownAsAUserWouldTypeThem(t *testing.T) {
	steps := mustBuild(t, withTerraform, `- terraform: {run: import, address: a.b, id: "default/${{ values.name }}"}
- terraform: {run: apply, targets: ["a.b[0]"], vars: {size: [1, x], name: two words}}`).Steps
	c := &Cell{Plain: &plain.Commands{}}
	for _, step := range steps {
		c.recordPlainTerraform(step.Terraform, step.Terraform.Run)
	}
	const want = `terraform -chdir=terraform import a.b default/web
terraform -chdir=terraform apply '-var=name=two words' '-var=size=[1,"x"]' '-target=a.b[0]' -auto-approve
`
	if got := string(c.Plain.Files()["commands.sh"]); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPanicIsExpectedOnlyByName(t *testing.T) {
	steps := mustBuild(t, withTerraform, `- terraform: {run: apply}
- terraform: {run: apply, mayFailWith: "no more"}
- terraform: {run: apply, mayFailWith: "^panic: "}`).Steps
	for i, step := range steps {
		result := &terraformResult{OK: true, step: step}
		err := result.takePanic(terraform.PanicError("panic: no more"))
		if isExpected := i == 2; isExpected != (err == nil) || isExpected != (!result.OK && fmt.Sprint(result.Errors) == "[panic: no more]") {
			t.Errorf("step %d: got %v and %+v", i, err, result)
		}
		if result.takePanic(errors.New("the provider died")) == nil {
			t.Errorf("step %d takes any death for a panic", i)
		}
	}
}
