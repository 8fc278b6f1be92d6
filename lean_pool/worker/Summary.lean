import Summary.Modules

unsafe def main : IO Unit := Summary.run
