"""How the host runs the prover team."""

from actors.prover.agent import AGENT
from actors.prover.prompts import TEMPLATES
from supervisors.host.hosting import Hosting
from supervisors.host.lean_pool import LeanPool
from supervisors.prover.batch import prove_files
from supervisors.prover.cells import ProverCells

HOSTING = Hosting(
    agent=AGENT, pool=LeanPool, work=prove_files, title="", templates=TEMPLATES, cells=ProverCells
)
